"""An experiment's sentences word by word, as each kind of model read them."""

import math
from pathlib import Path
from typing import NamedTuple

from simreader.core import Frozen
from simreader.core.tables import read_table
from simreader.figures.labels import Look

_MOST_WORDS = 100_000  # in one experiment's view, which is about 5 MB
_SENTENCE = ["item", "condition"]


class Word(NamedTuple):
    text: str
    surprisal: float
    is_unknown: bool
    is_measured: bool


class ItemView(Frozen):
    readers: list[tuple[str, dict[str, dict[str, list[Word]]]]]  # by item and by condition
    darkest: int  # bits
    omitted: list[str]  # what did not fit on the page
    file: str


def item_view(path: Path, look: Look) -> ItemView | None:
    """None unless the table has a row for each model and word."""
    words = read_table(path)
    if words.empty or not {"label", *_SENTENCE, "position", "word", "surprisal"} <= set(words):
        return None
    words = words.fillna({"condition": "", "word": ""})
    words["measured"], words["unknown"] = words.get("measured", 0), words.get("unknown", 0)
    words["place"] = words.get("zone", words["position"])
    key = ["label", *_SENTENCE, "place", "word"]
    ways = {"surprisal": "mean", "unknown": "max", "measured": "max"}
    means = words.groupby(key, sort=False).agg(ways).reset_index()
    # Whole readers are left out first, and the last items only if one reader is too many.
    size = means.groupby("label", sort=False).size().cumsum()
    kept = size.index[: max(1, (size <= _MOST_WORDS).sum())]
    shown = means[means["label"].isin(kept)]
    shown = shown[~shown["item"].isin(shown["item"][_MOST_WORDS:])]
    omitted = {"kinds of model": len(size) - len(kept)}
    omitted["items"] = (
        means.loc[means["label"].isin(kept), "item"].nunique() - shown["item"].nunique()
    )
    readers: dict[str, dict[str, dict[str, list[Word]]]] = {label: {} for label in kept}
    for label, item, condition, _, *word in shown.itertuples(index=False):
        versions = readers[label].setdefault(item, {})
        versions.setdefault(look.name(condition, "condition"), []).append(Word(*word))
    finite = means["surprisal"][means["surprisal"] < math.inf]
    return ItemView(
        [(look.name(label, "label"), items) for label, items in readers.items()],
        max(1, math.ceil(finite.quantile(0.99) if len(finite) else 1)),
        [f"{count:,} more {what}" for what, count in omitted.items() if count],
        path.name,
    )
