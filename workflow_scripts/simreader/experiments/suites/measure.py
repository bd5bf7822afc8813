"""The job in which one model takes test suites."""

from collections.abc import Sequence
from itertools import islice

from simreader.experiments.measuring import Model, Rows, align, score_words, unknown_tokens
from simreader.scoring.measures import needs_entropy, surprisal_column
from simreader.scoring.words import Sentence

from .plan import FAILED, HELD, TIE, SuiteScores
from .predictions import all_hold
from .suite import Regions, Suite, sentence_of
from .suite_files import read_suites

_PUNCTUATION = set(",.;:!?")
_OUTCOME_AS_TEXT = {True: HELD, False: FAILED, None: TIE}


def measure(spec: SuiteScores, model: Model) -> Rows:
    """Yield a row for each item of each suite."""
    for suite in read_suites(spec.suites, most_items=spec.items, first_line=spec.first_line):
        yield from _take_suite(model, suite, spec.measure)


def _take_suite(model: Model, suite: Suite, measure: str) -> Rows:
    """Judge each item. It is correct if all the predictions hold, and undecided after a tie."""
    sentences = {}
    for item, conditions in suite.items.items():
        for condition, regions in conditions.items():
            sentences[item, condition] = _align_regions(model, regions, is_raw=suite.is_raw)
    # The sentences are scored together, and each then takes its words' scores in turn.
    word_table = score_words(model, list(sentences.values()), needs_entropy([measure]))
    remaining_scores = iter(word_table[measure])

    for item, conditions in suite.items.items():
        scores_by_condition = {}
        unknown_words = []
        for condition, regions in conditions.items():
            sentence = sentences[item, condition]
            unknown_words += unknown_tokens(model.vocabulary, sentence.tokens)
            word_scores = list(islice(remaining_scores, len(sentence.words)))
            word_lengths = _word_lengths(sentence, measure) if suite.averages else None
            scores_by_condition[condition] = _score_regions(regions, word_scores, word_lengths)
        outcomes = [prediction.holds(scores_by_condition) for prediction in suite.predictions]
        is_correct = all_hold(outcomes)
        yield {
            "suite": suite.name,
            "item": item,
            "correct": None if is_correct is None else int(is_correct),
            "held": " ".join(_OUTCOME_AS_TEXT[outcome] for outcome in outcomes),
            "unknown_words": " ".join(dict.fromkeys(unknown_words)),
        }


def _align_regions(model: Model, regions: Regions, is_raw: bool) -> Sentence:
    words = sentence_of(regions).split()
    # SyntaxGym's suites set punctuation apart, which a model of raw text has never seen.
    has_space_before = [is_raw or not set(word) <= _PUNCTUATION for word in words]
    return align(model, words, spaced=has_space_before)


def _word_lengths(sentence: Sentence, measure: str) -> list[int]:
    """Return how much each word counts in a mean. Only surprisal has a value for each token."""
    is_by_token = measure == surprisal_column(measure)
    return [len(tokens) if is_by_token else 1 for tokens in sentence.tokens]


def _score_regions(
    regions: Regions, word_scores: Sequence[float], word_lengths: Sequence[int] | None
) -> dict[int, float]:
    """Return the sum of each region's scores, divided by its length if the words' are given."""
    region_scores = {}
    start = 0
    for number, content in regions.items():
        end = start + len(content.split())
        total = sum(word_scores[start:end])
        length = sum(word_lengths[start:end]) if word_lengths else 0
        region_scores[number] = total / length if length else total
        start = end
    return region_scores
