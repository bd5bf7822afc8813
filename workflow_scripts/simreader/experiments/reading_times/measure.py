"""The job in which one model reads a text, with and without adapting to it.

The column `regime` of its scores says how the model read:

- `plain`: with fixed weights.
- `continuous`: adapting through the whole text.
- `genre`, `story` or `reader`: adapting through one genre, one story or one reader's trials, each
  time from the trained weights.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import pandas as pd

from simreader.core import Frozen
from simreader.experiments import Adaptation
from simreader.experiments.base.rate_choice.measure import chosen_rate
from simreader.experiments.base.rate_choice.plan import RATE_COLUMN
from simreader.experiments.measuring import Model
from simreader.materials.align import align_passage
from simreader.models.snapshots import replay_snapshots
from simreader.scoring.adaptation import predict_in_order
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence, word_table

from .column_names import PASSAGE_KEY, SCORE_KEY
from .passages import read_words
from .specs import ReadingScores
from .times import read_times, reader_trials

_FIXED_WEIGHTS = Adaptation(rate=0.0, carry_gradients=False)
_EOS_POSITION = 0


class _Segment(Frozen):
    """A model reads this much from a fresh state: one sentence, or one passage."""

    aligned: Sentence
    places: list[tuple[int, int]]  # the sentence and position of each word and each `<eos>`


def measure(spec: ReadingScores, model: Model) -> pd.DataFrame:
    """Return a row for each word in each regime. A sentence's `<eos>` has one at position 0."""
    words = read_words(spec.text, spec.from_times)
    # A segment is known by the number of its first sentence.
    segment_key = PASSAGE_KEY if spec.by_passage else ["sentence"]
    words["segment"] = words.groupby(segment_key)["sentence"].transform("min")
    segments = {number: _align_segment(model, rows) for number, rows in words.groupby("segment")}
    if spec.snapshots:
        return _score_snapshots(spec, model, list(segments.values()))

    # Regimes can coincide, as when the only story is also the whole text.
    @cache
    def score(numbers: tuple[int, ...], adaptation: Adaptation) -> pd.DataFrame:
        return _score_segments(spec, model, [segments[number] for number in numbers], adaptation)

    plain_scores = score(tuple(segments), _FIXED_WEIGHTS).assign(regime="plain", reader="")
    adaptation = spec.adaptation
    if adaptation is None:
        return plain_scores
    if spec.sweep:
        adaptation = replace(adaptation, rate=chosen_rate(spec.sweep))
    tables = [plain_scores]
    for regime, reader, numbers in _adaptive_runs(spec, words):
        scores = score(tuple(numbers.unique()), adaptation)
        tables.append(scores.assign(regime=regime, reader=reader, **{RATE_COLUMN: adaptation.rate}))
    return pd.concat(tables)


def _align_segment(model: Model, words: pd.DataFrame) -> _Segment:
    sentences = []
    places = []
    for number, sentence in words.groupby("sentence")["word"]:
        sentences.append(list(sentence))
        places += [(number, position) for position in range(1, len(sentence) + 1)]
        places.append((number, _EOS_POSITION))
    return _Segment(aligned=align_passage(model, sentences), places=places)


def _score_segments(
    spec: ReadingScores, model: Model, segments: list[_Segment], adaptation: Adaptation
) -> pd.DataFrame:
    """Read segments in order, and return the rows of their words and then those of `<eos>`."""
    aligned = [segment.aligned for segment in segments]
    predictions = predict_in_order(
        model,
        aligned,
        entropy=needs_entropy(spec.measures),
        rate=adaptation.rate,
        carry_gradients=adaptation.carry_gradients,
    )
    word_scores = word_table(model.vocabulary, aligned, predictions)
    word_scores["tokens"] = [len(tokens) for segment in aligned for tokens in segment.tokens]
    # An `<eos>` within a passage already has a row, as an empty word. A segment's last has none.
    final_eos_scores = pd.DataFrame(
        {
            "sentence": range(1, len(segments) + 1),
            "surprisal": [prediction.surprisal[-1] for prediction in predictions],
            "tokens": 1,
            "unknown": 0,
        }
    )
    # So far, `sentence` counts the segments.
    scores = pd.concat([word_scores, final_eos_scores]).sort_values("sentence", kind="stable")
    scores[SCORE_KEY] = [place for segment in segments for place in segment.places]
    return scores.sort_values("position", key=lambda column: column == _EOS_POSITION, kind="stable")


def _score_snapshots(spec: ReadingScores, model: Model, segments: list[_Segment]) -> pd.DataFrame:
    """Read the text with the fixed weights of each snapshot from training."""
    tables = []
    for snapshot in replay_snapshots(model):
        scores = _score_segments(spec, model, segments, _FIXED_WEIGHTS)
        tables.append(
            scores.assign(
                regime="plain",
                reader="",
                read=snapshot.tokens,
                epoch=snapshot.epoch,
                phase=snapshot.phase,
            )
        )
    return pd.concat(tables)


def _adaptive_runs(
    spec: ReadingScores, words: pd.DataFrame
) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield the regime, the reader and the segments of each run from the trained weights."""
    yield "continuous", "", words["segment"]
    for _, segments in words[words["genre"] != ""].groupby("genre")["segment"]:
        yield "genre", "", segments
    if spec.trials is None:
        for _, segments in words.groupby("story")["segment"]:
            yield "story", "", segments
        return
    times, _ = read_times(spec.trials, words)
    trials = reader_trials(times, spec.trials.times.file.path)
    for reader, segments in trials.merge(words, on=PASSAGE_KEY).groupby("reader")["segment"]:
        yield "reader", reader, segments
