"""The job in which one model takes test suites."""

from simreader.experiments.measuring import Model, Rows, align, score_words, unknown_tokens
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence

from .plan import TIE, SuiteScores
from .predictions import all_hold
from .suite_files import Suite, read_suites


def measure(spec: SuiteScores, model: Model) -> Rows:
    return [
        row
        for suite in read_suites(spec.suites, spec.items, spec.first_line)
        for row in _take(model, suite, spec.measure)
    ]


def _aligned(model: Model, regions: dict[int, str], is_raw: bool) -> Sentence:
    words = " ".join(regions.values()).split()
    # SyntaxGym's suites set punctuation apart, which a model of raw text has never seen.
    return align(model, words, spaced=[is_raw or not set(word) <= set(",.;:!?") for word in words])


def _take(model: Model, suite: Suite, measure: str) -> Rows:
    """An item is correct if all of the suite's predictions hold, and undecided after a tie."""
    sentences = {
        (item, condition): _aligned(model, regions, suite.is_raw)
        for item, conditions in suite.items.items()
        for condition, regions in conditions.items()
    }
    scores = iter(score_words(model, list(sentences.values()), needs_entropy([measure]))[measure])
    for item, conditions in suite.items.items():
        values: dict[str, dict[int, float]] = {condition: {} for condition in conditions}
        unknown = []
        for condition, regions in conditions.items():
            tokens = sentences[item, condition].tokens
            unknown += unknown_tokens(model.vocabulary, tokens)
            # Only surprisal has a value for each token.
            lengths = (len(word) if measure == "surprisal" else 1 for word in tokens)
            for number, content in regions.items():
                bits = sum(next(scores) for _ in content.split())
                count = sum(next(lengths) for _ in content.split())
                values[condition][number] = bits / count if suite.averages and count else bits
        held = [prediction.holds(values) for prediction in suite.predictions]
        correct = all_hold(held)
        row = {
            "suite": suite.name,
            "item": item,
            "correct": None if correct is None else int(correct),
            "held": " ".join(TIE if outcome is None else str(int(outcome)) for outcome in held),
        }
        yield row | {"unknown_words": " ".join(dict.fromkeys(unknown))}
