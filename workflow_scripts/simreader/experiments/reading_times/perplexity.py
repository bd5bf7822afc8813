"""A model's perplexities on a reading-time experiment's text, as a whole and story by story."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.experiments.base.rate_choice.plan import RATE_COLUMN

type Row = dict[str, object]


class _Reading(Frozen):
    """A model read these texts in one way."""

    texts: str  # `all`, or a genre
    is_adaptive: bool
    scores: pd.DataFrame
    plain_scores: pd.DataFrame  # of the same texts with fixed weights

    @property
    def labels(self) -> Row:
        """Return the columns that name this reading in the tables."""
        return {"texts": self.texts, "reading": "adaptive" if self.is_adaptive else "non-adaptive"}


def perplexity_tables(
    scores: pd.DataFrame, words: pd.DataFrame, average: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the perplexity of each reading of all texts or of a genre, and that of its stories.

    A whole's perplexity is the geometric mean of its stories', by their `weight`. `ratio` is a
    perplexity divided by that of the same texts with fixed weights.
    """
    story_of_sentence = words.groupby("sentence")["story"].first()
    overall_rows = []
    story_rows: list[Row] = []
    for reading in _readings(scores, words):
        overall_rows.append(_overall_row(reading, average))
        story_rows += _story_rows(reading, story_of_sentence, average)
    return pd.DataFrame(overall_rows), pd.DataFrame(story_rows)


def _readings(scores: pd.DataFrame, words: pd.DataFrame) -> Iterator[_Reading]:
    yield from _readings_of("all", scores, words["sentence"], adaptive_regime="continuous")
    for genre, sentences in words[words["genre"] != ""].groupby("genre", sort=False)["sentence"]:
        yield from _readings_of(genre, scores, sentences, adaptive_regime="genre")


def _readings_of(
    texts: str, scores: pd.DataFrame, sentences: pd.Series, adaptive_regime: str
) -> Iterator[_Reading]:
    """Yield the reading of these sentences with fixed weights, and any adaptive one."""
    scores = scores[scores["sentence"].isin(sentences)]
    plain = scores[scores["regime"] == "plain"]
    yield _Reading(texts=texts, is_adaptive=False, scores=plain, plain_scores=plain)
    if scores["regime"].nunique() > 1:
        adaptive = scores[scores["regime"] == adaptive_regime]
        yield _Reading(texts=texts, is_adaptive=True, scores=adaptive, plain_scores=plain)


def _overall_row(reading: _Reading, average: str) -> Row:
    scores = reading.scores
    perplexity = _perplexity(scores, average)
    is_word = scores["position"] > 0  # and no `<eos>`
    row = reading.labels | {
        "perplexity": perplexity,
        "perplexity_known_to_all": _perplexity(scores[~scores["unknown_to_any"]], average),
        "share_unknown": scores.loc[is_word, "unknown"].mean(),
        "ratio": perplexity / _perplexity(reading.plain_scores, average),
    }
    if RATE_COLUMN in scores:
        row[RATE_COLUMN] = scores[RATE_COLUMN].iloc[0]
    return row


def _story_rows(reading: _Reading, story_of_sentence: pd.Series, average: str) -> Iterator[Row]:
    plain_scores = _split_by_story(reading.plain_scores, story_of_sentence)
    for story, scores in _split_by_story(reading.scores, story_of_sentence).items():
        perplexity = _perplexity(scores, average)
        weight = scores["tokens"].sum() if average == "tokens" else scores["sentence"].nunique()
        yield reading.labels | {
            "story": story,
            "perplexity": perplexity,
            "ratio": perplexity / _perplexity(plain_scores[story], average),
            "weight": weight,
        }


def _split_by_story(scores: pd.DataFrame, story_of_sentence: pd.Series) -> dict[str, pd.DataFrame]:
    stories = scores["sentence"].map(story_of_sentence)
    return dict(list(scores.groupby(stories, sort=False)))


def _perplexity(scores: pd.DataFrame, average: str) -> float:
    """Return 2 to the power of the mean surprisal, with `tokens` or `sentences` weighted alike."""
    sentences = scores.groupby("sentence")[["surprisal", "tokens"]].sum(skipna=False)
    bits_per_token = sentences["surprisal"] / sentences["tokens"]
    weights = sentences["tokens"] if average == "tokens" else None
    # A model that diverges as it adapts can have an infinite perplexity.
    with np.errstate(over="ignore"):
        return np.exp2(np.average(bits_per_token, weights=weights))
