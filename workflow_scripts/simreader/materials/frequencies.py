"""Words' frequencies as controls. They are the same for every model."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import regex

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import Norms, TableSpec
from simreader.corpora.streams import load_streams
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.materials.datasets import read_materials

# A text is in a language if that list of common words has this share of its words, and if their
# mean Zipf value is this much higher than in any other list. Many lists hold English words too.
_LEAST_COVERAGE, _LEAST_LEAD = 0.85, 0.5
_UNLISTED_ZIPF = 2  # the lists of common words end at 3


def find_language(words: Iterable[str], place: str, expected: Collection[str] = ()) -> str:
    """Return the language of wordfreq that a text is in, or refuse if that is not clear.

    `expected` holds the languages of the models that read it, as far as they are known.
    """
    import wordfreq

    counts = Counter(token for word in words for token in wordfreq.simple_tokenize(_bare(word)))
    total, mean_zipf, coverage = max(1, counts.total()), {}, {}
    for language in wordfreq.available_languages("small"):
        bands = wordfreq.get_frequency_list(language, "small")  # each a hundredth of a Zipf lower
        zipf = {word: 9 - n / 100 for n, band in enumerate(bands) for word in counts.keys() & band}
        summed = sum(count * zipf.get(word, _UNLISTED_ZIPF) for word, count in counts.items())
        mean_zipf[language] = summed / total
        coverage[language] = sum(counts[word] for word in zipf) / total
    best, second = sorted(mean_zipf, key=mean_zipf.__getitem__, reverse=True)[:2]
    if coverage[best] < _LEAST_COVERAGE:
        doubt = f"the nearest list of wordfreq, '{best}', has {coverage[best]:.0%} of its words"
    elif mean_zipf[best] - mean_zipf[second] < _LEAST_LEAD:
        doubt = f"it could be '{best}' or '{second}'"
    elif expected and best not in {language.partition("-")[0] for language in expected}:
        doubt = f"it looks like '{best}', which the models were not trained on"
    else:
        return best
    raise SimreaderError(
        f"{place}: the fit needs word frequencies, and the text's language is not clear: {doubt}. "
        "Give the experiment a `frequency`, such as `{wordfreq: en}` or `{path: norms.csv}`, or "
        "`frequency: false` to do without."
    )


def log_frequencies(norms: Norms, sentences: Sequence[list[str]]) -> tuple[list[float], list[str]]:
    """A value for each word, and the words that the norms lack, which count as their rarest."""
    if norms.text:
        return _counted(Path(norms.text), sentences), []
    words = [_bare(word) for sentence in sentences for word in sentence]
    known, least = _listed(norms.table) if norms.table else _zipf(str(norms.wordfreq), words)
    lacking = dict.fromkeys(word for word in words if word not in known)
    return [known.get(word, least) for word in words], list(lacking)


def _bare(word: str) -> str:
    return regex.sub(r"^\p{P}+|\p{P}+$", "", word.replace("’", "'")).casefold() or word


def _counted(text: Path, sentences: Sequence[list[str]]) -> list[float]:
    """log2 of one more than the training count of each word's rarest token."""
    types = Vocabulary.load(text)
    counts = np.bincount(load_streams(text)["train"], minlength=len(types))
    counts[types.unk] = 0
    tokeniser = stored_tokeniser(text)
    return [
        np.log2(1 + min(counts[types.encode(tokens)], default=0))
        for sentence in sentences
        for tokens in tokenise_words(sentence, tokeniser)
    ]


def _zipf(language: str, words: list[str]) -> tuple[dict[str, float], float]:
    import wordfreq

    # It would take the nearest language that it has, with no more than a line in a log.
    if language not in (known := wordfreq.available_languages()):
        raise SimreaderError(
            f"wordfreq has no language '{language}'. {suggestion(language, known)}"
        )
    # It has no counts of compounds, and would make *water-like* nearly as common as *water*.
    simple = {word for word in words if not regex.search(r"\p{Pd}|/", word)}
    try:
        values = {word: wordfreq.zipf_frequency(word, language) for word in simple}
    except ImportError as error:
        raise SimreaderError(
            f"For '{language}', wordfreq needs the package {error.name}."
        ) from error
    least = 1.0 if language in wordfreq.available_languages("large") else 3.0
    return {word: value for word, value in values.items() if value}, least


def _listed(sheet: TableSpec) -> tuple[dict[str, float], float]:
    """Zipf values as they are, or log10 of counts. Spellings that differ in case are summed."""
    table = read_materials(sheet, ["word"], ["count", "zipf"])
    given = [c for c in ("count", "zipf") if c in dict(sheet.columns)]
    if not (given := given or [c for c in ("zipf", "count") if c in table.cells]):
        raise SimreaderError(
            f"{table.name} needs a column `count` or `zipf`. Map yours with `columns:`."
        )
    values = table.numbers(given[0])
    table.refuse(values < 0, f"`{given[0]}` is negative. Give counts or Zipf values.")
    counts = 10**values if given[0] == "zipf" else values
    summed = counts.groupby(table.cells["word"].str.casefold().str.replace("’", "'")).sum()
    logs = np.log10(summed[summed > 0])
    return logs.to_dict(), logs.min()
