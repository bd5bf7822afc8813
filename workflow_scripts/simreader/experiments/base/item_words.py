"""Keeps every word of an item in one cell of its scores, and unpacks the cells for the report."""

import json
from collections.abc import Container, Sequence

import pandas as pd

from simreader.scoring.measures import PSEUDO_SURPRISAL

_SENTENCE_COLUMNS = ["label", "model", "item", "condition"]


def pack_words(words: pd.DataFrame, regions: Sequence[Container[int]]) -> str:
    """Return one sentence's scores as JSON, for the column `each_word`.

    Args:
        words: The sentence's rows from `score_words`.
        regions: The positions of the words in each measured region, counted from 0.
    """
    bits = words[PSEUDO_SURPRISAL if PSEUDO_SURPRISAL in words else "surprisal"]
    # JSON takes Python's numbers and truth values, but not numpy's.
    rows = zip(words["word"], bits.tolist(), words["unknown"].tolist(), strict=True)
    packed = []
    for position, (word, surprisal, is_unknown) in enumerate(rows):
        is_measured = any(position in region for region in regions)
        packed.append([word, round(surprisal, 6), is_unknown, int(is_measured)])
    return json.dumps(packed, ensure_ascii=False, separators=(",", ":"))


def unpack_words(scores: pd.DataFrame, column: str = "surprisal") -> pd.DataFrame:
    """Return a row for each model and word, with the mean if it read a sentence several times.

    `column` is the name for the words' scores.
    """
    rows = []
    for *sentence, packed in scores[[*_SENTENCE_COLUMNS, "each_word"]].dropna().to_numpy():
        for position, word_cells in enumerate(json.loads(packed), start=1):
            rows.append((*sentence, position, *word_cells))
    columns = [*_SENTENCE_COLUMNS, "position", "word", column, "unknown", "measured"]
    words = pd.DataFrame(rows, columns=columns)
    readings = words.groupby([*_SENTENCE_COLUMNS, "position", "word"], sort=False)
    return readings.agg({column: "mean", "unknown": "max", "measured": "max"}).reset_index()
