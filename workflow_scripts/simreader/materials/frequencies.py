"""Looks up words' frequencies, as controls that are the same for every model."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import regex

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.specs import FrequencySource, TableSpec
from simreader.corpora.streams import load_streams
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.materials.datasets import read_materials
from simreader.materials.tables.user_table import UserTable

# A text is in a language if that list of common words has this share of its words, and if their
# mean Zipf value is this much higher than in any other list. Many lists hold English words too.
_LEAST_COVERAGE = 0.85
_LEAST_LEAD = 0.5
_UNLISTED_ZIPF = 2  # The lists of common words end at 3.
_DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"


class _LanguageMatch(Frozen):
    """How well one language's list of common words fits a text."""

    language: str
    mean_zipf: float
    coverage: float  # the share of the text's words that the list has


class _FrequencyList(Frozen):
    log_frequencies: dict[str, float]
    lowest: float  # which a word gets if the list lacks it


def find_language(words: Iterable[str], place: str, expected: Collection[str] = ()) -> str:
    """Return the language of wordfreq that a text is in, or refuse if that is not clear.

    `expected` holds the languages of the models that read it, as far as they are known.
    """
    import wordfreq

    counts: Counter[str] = Counter()
    for word in words:
        counts.update(wordfreq.simple_tokenize(_lookup_form(word)))
    languages = wordfreq.available_languages("small")
    matches = [_match_language(counts, language) for language in languages]
    best, second, *_ = sorted(matches, key=lambda match: match.mean_zipf, reverse=True)
    without_regions = {language.partition("-")[0] for language in expected}
    if best.coverage < _LEAST_COVERAGE:
        doubt = (
            f"the nearest list of wordfreq, '{best.language}', has {best.coverage:.0%} of its words"
        )
    elif best.mean_zipf - second.mean_zipf < _LEAST_LEAD:
        doubt = f"it could be '{best.language}' or '{second.language}'"
    elif expected and best.language not in without_regions:
        doubt = f"it looks like '{best.language}', which the models were not trained on"
    else:
        return best.language
    raise SimreaderError(
        f"{place}: the fit needs word frequencies, and the text's language is not clear: {doubt}. "
        "Give the experiment a `frequency`, such as `{wordfreq: en}` or `{path: norms.csv}`, or "
        "`frequency: false` to do without."
    )


def _match_language(counts: Counter[str], language: str) -> _LanguageMatch:
    import wordfreq

    zipf_values = {}
    # The list comes in bands, each a hundredth of a Zipf unit below the one before.
    for number, band in enumerate(wordfreq.get_frequency_list(language, "small")):
        for word in counts.keys() & band:
            zipf_values[word] = 9 - number / 100
    total = max(1, counts.total())
    zipf_sum = sum(count * zipf_values.get(word, _UNLISTED_ZIPF) for word, count in counts.items())
    listed = sum(counts[word] for word in zipf_values)
    return _LanguageMatch(language=language, mean_zipf=zipf_sum / total, coverage=listed / total)


def log_frequencies(
    norms: FrequencySource, sentences: Sequence[list[str]]
) -> tuple[list[float], list[str]]:
    """Return a value for each word, and the words that the norms lack, which count as rarest."""
    if norms.text:
        return _log_counts_in_text(Path(norms.text), sentences), []
    forms, frequency_list = _look_up(norms, [word for sentence in sentences for word in sentence])
    known = frequency_list.log_frequencies
    lacking = [form for form in dict.fromkeys(forms) if form not in known]
    return [known.get(form, frequency_list.lowest) for form in forms], lacking


def listed_frequencies(norms: FrequencySource, words: list[str]) -> list[float]:
    """Return each word's value in a table or in wordfreq, or NaN if it is not listed."""
    forms, frequency_list = _look_up(norms, words)
    return [frequency_list.log_frequencies.get(form, np.nan) for form in forms]


def _look_up(norms: FrequencySource, words: list[str]) -> tuple[list[str], _FrequencyList]:
    """Return the form in which the norms would list each word, and their list."""
    if not norms.table:
        forms = [_lookup_form(word, is_turkish=norms.wordfreq == "tr") for word in words]
        return forms, _look_up_in_wordfreq(str(norms.wordfreq), forms)
    frequency_list = _read_norms(norms.table)
    # Norms do not say their language, but only Turkish and its kin have a dotless i.
    is_turkish = any(_DOTLESS_I in word for word in frequency_list.log_frequencies) and any(
        _DOTLESS_I in word for word in words
    )
    return [_lookup_form(word, is_turkish) for word in words], frequency_list


def _lookup_form(word: str, is_turkish: bool = False) -> str:
    """Return a word in lower case and without the punctuation around it, unless that is all."""
    if is_turkish:
        word = word.replace("I", _DOTLESS_I)
    # Python would leave a second dot on the i.
    word = word.replace("İ", "i")
    return regex.sub(r"^\p{P}+|\p{P}+$", "", word.replace("’", "'")).casefold() or word


def _log_counts_in_text(folder: Path, sentences: Sequence[list[str]]) -> list[float]:
    """Return log2 of one more than the training count of each word's rarest token."""
    vocabulary = Vocabulary.load(folder)
    counts = np.bincount(load_streams(folder)["train"], minlength=len(vocabulary))
    counts[vocabulary.unk] = 0
    tokeniser = stored_tokeniser(folder)
    log_counts = []
    for sentence in sentences:
        for tokens in tokenise_words(sentence, tokeniser):
            lowest_count = min(counts[vocabulary.encode(tokens)], default=0)
            log_counts.append(np.log2(1 + lowest_count))
    return log_counts


def _look_up_in_wordfreq(language: str, words: list[str]) -> _FrequencyList:
    import wordfreq

    # It would take the nearest language that it has, with no more than a line in a log.
    languages = wordfreq.available_languages()
    if language not in languages:
        advice = suggestion(language, languages)
        raise SimreaderError(f"wordfreq has no language '{language}'. {advice}")
    # It has no counts of compounds, and would make *water-like* nearly as common as *water*.
    simple_words = {word for word in words if not regex.search(r"\p{Pd}|/", word)}
    try:
        zipf_values = {word: wordfreq.zipf_frequency(word, language) for word in simple_words}
    except ImportError as error:
        raise SimreaderError(
            f"For '{language}', wordfreq needs the package {error.name}."
        ) from error
    listed = {word: zipf for word, zipf in zipf_values.items() if zipf}
    has_large_list = language in wordfreq.available_languages("large")
    return _FrequencyList(listed, lowest=1.0 if has_large_list else 3.0)


def _read_norms(sheet: TableSpec) -> _FrequencyList:
    """Read Zipf values as they are, or counts as log10. Words that differ in case are summed."""
    table = read_materials(sheet, ["word"], ["count", "zipf"])
    column = _frequency_column(sheet, table)
    values = table.numbers(column)
    table.refuse(values < 0, f"`{column}` is negative. Give counts or Zipf values.")
    counts = 10**values if column == "zipf" else values
    words = table.cells["word"].str.replace("İ", "i").str.casefold().str.replace("’", "'")
    totals = counts.groupby(words).sum()
    logarithms = np.log10(totals[totals > 0])
    return _FrequencyList(logarithms.to_dict(), lowest=logarithms.min())


def _frequency_column(sheet: TableSpec, table: UserTable) -> str:
    """Return the column that the study maps, or else the one that the table has."""
    for column in ("count", "zipf"):
        if column in dict(sheet.columns):
            return column
    for column in ("zipf", "count"):
        if column in table.cells:
            return column
    raise SimreaderError(
        f"{table.name} needs a column `count` or `zipf`. Map yours with `columns:`."
    )
