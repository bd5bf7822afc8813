"""A model's perplexities on a reading-time experiment's text, as a whole and story by story."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simreader.experiments.base.rate_choice.plan import RATE

type Row = dict[str, object]


def perplexities(
    scores: pd.DataFrame, words: pd.DataFrame, average: str
) -> tuple[list[Row], list[Row]]:
    """For each kind of text and of reading, and then for each story within those.

    A whole's perplexity is the geometric mean of its stories', by their `weight`.
    """

    def perplexity(rows: pd.DataFrame) -> float:
        sums = rows.groupby("sentence")[["surprisal", "tokens"]].sum(skipna=False)
        weights = sums["tokens"] if average == "tokens" else None
        with np.errstate(over="ignore"):
            return np.exp2(np.average(sums["surprisal"] / sums["tokens"], weights=weights))

    wholes: list[Row] = []
    parts: list[Row] = []
    stories = words.groupby("sentence")["story"].first()
    for cell, rows, plain in _readings(scores, words):
        wholes.append(
            {
                **cell,
                "perplexity": perplexity(rows),
                "perplexity_known_to_all": perplexity(rows[~rows["unknown_to_any"]]),
                "share_unknown": rows.loc[rows["position"] > 0, "unknown"].mean(),
                "ratio": perplexity(rows) / perplexity(plain),
                **({RATE: rows[RATE].iloc[0]} if RATE in rows else {}),
            }
        )
        before = dict(list(plain.groupby(plain["sentence"].map(stories), sort=False)))
        for story, own in rows.groupby(rows["sentence"].map(stories), sort=False):
            weight = own["tokens"].sum() if average == "tokens" else own["sentence"].nunique()
            found = perplexity(own)
            ratio = found / perplexity(before[story])
            parts.append(
                cell | {"story": story, "perplexity": found, "ratio": ratio, "weight": weight}
            )
    return wholes, parts


def _readings(
    scores: pd.DataFrame, words: pd.DataFrame
) -> Iterator[tuple[Row, pd.DataFrame, pd.DataFrame]]:
    """Each kind of text and of reading, with its scores, and those of the same without adapting."""
    genres = words[words["genre"] != ""].groupby("genre", sort=False)["sentence"]
    for texts, numbers, adaptive in [
        ("all", words["sentence"], "continuous"),
        *((genre, numbers, "genre") for genre, numbers in genres),
    ]:
        read = scores[scores["sentence"].isin(numbers)]
        plain = read[read["regime"] == "plain"]
        yield {"texts": texts, "reading": "non-adaptive"}, plain, plain
        if read["regime"].nunique() > 1:
            yield {"texts": texts, "reading": "adaptive"}, read[read["regime"] == adaptive], plain
