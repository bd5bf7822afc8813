"""Prepares the view of an experiment's sentences word by word, as each kind of model read them."""

import math
from pathlib import Path

import pandas as pd

from simreader.core import Frozen
from simreader.core.prose import counted
from simreader.core.tables import read_table
from simreader.figures.labels import Look
from simreader.figures.units import measure_name

_PSEUDO_SURPRISAL = "pseudo_surprisal"
_NEEDED_COLUMNS = {"label", "item", "condition", "position", "word", "surprisal"}
_COLUMNS = {*_NEEDED_COLUMNS, "measured", "unknown", "zone", _PSEUDO_SURPRISAL}


class Word(Frozen):
    """A word of one sentence has its mean surprisal over a kind of model's seeds."""

    text: str
    surprisal: float
    is_unknown: bool
    is_measured: bool  # whether the experiment's effect is measured at it


class Reader(Frozen):
    """A reader is one choice in the view's menu, and stands for the models with one label."""

    name: str
    sentences: dict[str, dict[str, list[Word]]]  # by item, and then by condition


class ItemView(Frozen):
    """The view holds all that the page shows of an experiment's items."""

    readers: list[Reader]
    measure: str  # the name of the number under each word
    darkest: int  # the surprisal in bits at which a word's shade is full
    omitted: list[str]  # phrases for what did not fit on the page


def item_view(path: Path, look: Look, most_words: int) -> ItemView | None:
    """Return the view of a table of words, or None unless it has a row for each model and word."""
    words = read_table(path, columns=_COLUMNS)
    measure = "surprisal"
    if measure not in words and _PSEUDO_SURPRISAL in words:  # A masked model has no surprisal.
        measure = _PSEUDO_SURPRISAL
        words = words.rename(columns={measure: "surprisal"})
    if words.empty or not _NEEDED_COLUMNS.issubset(words.columns):
        return None
    means = _mean_over_seeds(words)

    # Whole readers are left out first, and the last items only if one reader is too many.
    words_so_far = means.groupby("label", sort=False).size().cumsum()
    labels = words_so_far.index[: max(1, (words_so_far <= most_words).sum())]
    of_shown_readers = means[means["label"].isin(labels)]
    items_past_limit = of_shown_readers["item"].iloc[most_words:]
    shown = of_shown_readers[~of_shown_readers["item"].isin(items_past_limit)]

    omitted = []
    if reader_count := len(words_so_far) - len(labels):
        omitted.append(f"{counted(reader_count, 'more group')} of models")
    if item_count := items_past_limit.nunique():
        omitted.append(counted(item_count, "more item"))
    return ItemView(
        readers=[_reader(label, shown[shown["label"] == label], look) for label in labels],
        measure=measure_name(measure),
        darkest=_darkest(means["surprisal"]),
        omitted=omitted,
    )


def _mean_over_seeds(words: pd.DataFrame) -> pd.DataFrame:
    words = words.fillna({"condition": "", "word": ""})
    words["measured"] = words.get("measured", 0)
    words["unknown"] = words.get("unknown", 0)
    words["place"] = words.get("zone", words["position"])
    by_word = words.groupby(["label", "item", "condition", "place", "word"], sort=False)
    return by_word.agg({"surprisal": "mean", "unknown": "max", "measured": "max"}).reset_index()


def _reader(label: str, rows: pd.DataFrame, look: Look) -> Reader:
    sentences: dict[str, dict[str, list[Word]]] = {}
    for row in rows.itertuples(index=False):
        word = Word(
            text=row.word, surprisal=row.surprisal, is_unknown=row.unknown, is_measured=row.measured
        )
        conditions = sentences.setdefault(row.item, {})
        conditions.setdefault(look.name(row.condition, "condition"), []).append(word)
    return Reader(name=look.name(label, "label"), sentences=sentences)


def _darkest(surprisals: pd.Series) -> int:
    """Return the top of the scale of shades, which a few extreme words must not stretch."""
    finite = surprisals[surprisals < math.inf]
    if finite.empty:
        return 1
    return max(1, math.ceil(finite.quantile(0.99)))
