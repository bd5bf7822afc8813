"""The length and frequency of scored words, which are the usual controls beside surprisal."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import regex

from simreader.core import SimreaderError
from simreader.core.specs import FrequencySource, InputFile, TableSpec
from simreader.materials.frequencies import find_language, listed_frequencies

_PUNCTUATION_AROUND = regex.compile(r"^\p{P}+|\p{P}+$")
_LANGUAGE_CODE = regex.compile(r"[a-zA-Z]{2,3}")

log = logging.getLogger(__name__)


def length_of(words: Sequence[str]) -> int:
    """Count some words' characters, without spaces and without the punctuation around each."""
    return sum(len(_PUNCTUATION_AROUND.sub("", word)) for word in words)


def frequency_source(frequency: str | Path | None, words: list[str]) -> FrequencySource | None:
    """Return the norms that the user names, or else wordfreq's for the language of these words.

    If that language is not clear, say so and return None.
    """
    if frequency is None:
        try:
            return FrequencySource(wordfreq=find_language(words, place=""))
        except SimreaderError:
            log.warning(
                "`frequency` is empty, since the sentences' language is not clear. Name a language "
                "such as `en`, or a table of norms, with --frequency (in Python, `frequency`)."
            )
            return None
    if _LANGUAGE_CODE.fullmatch(str(frequency)):
        return FrequencySource(wordfreq=str(frequency).lower())
    return FrequencySource(table=TableSpec(InputFile(identity="", path=str(frequency))))


def frequencies_of(source: FrequencySource | None, spans: list[list[str]]) -> list[float]:
    """Return the mean log frequency of each span's words. It is NaN if the norms lack one."""
    if source is None:
        return [math.nan] * len(spans)
    words = list(dict.fromkeys(word for span in spans for word in span))
    by_word = dict(zip(words, listed_frequencies(source, words), strict=True))
    means = []
    for span in spans:
        spoken = [by_word[word] for word in span if length_of([word])]
        means.append(fmean(spoken) if spoken else math.nan)
    return means
