"""Every word of an item, kept in one cell of its scores and then unpacked for the report."""

import json
from collections.abc import Container, Sequence

import pandas as pd

_WORD = ["position", "word", "surprisal", "unknown", "measured"]


def pack_words(words: pd.DataFrame, regions: Sequence[Container[int]]) -> str:
    """`words` are one sentence's scores, and `regions` the places of those that are measured."""
    rows = zip(words["word"], words["surprisal"].tolist(), words["unknown"].tolist(), strict=True)
    cells = [
        [word, round(bits, 6), unknown, int(any(place in each for each in regions))]
        for place, (word, bits, unknown) in enumerate(rows)
    ]
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":"))


def unpack_words(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and word. A sentence that a model read several times gets its mean."""
    key = ["label", "model", "item", "condition"]
    rows = [
        (*sentence, position, *word)
        for *sentence, packed in scores[[*key, "each_word"]].dropna().to_numpy()
        for position, word in enumerate(json.loads(packed), 1)
    ]
    words = pd.DataFrame(rows, columns=[*key, *_WORD])
    ways = {"surprisal": "mean", "unknown": "max", "measured": "max"}
    return words.groupby([*key, *_WORD[:2]], sort=False).agg(ways).reset_index()
