"""The job in which one model adapts to a text at each rate, and the reading of its choice."""

import math
from pathlib import Path

from simreader.core.tables import read_table
from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align
from simreader.models.predict import perplexity

from .plan import SweepScores


def measure(spec: SweepScores, model: Model) -> Rows:
    """Yield the model's perplexity at each rate, and whether that rate is the best.

    Rate 0 is always measured, to show the gain, but is chosen only if the study lists it.
    """
    sentences = _validation_sentences(spec, model)
    perplexities = {}
    for rate in sorted({0.0, *spec.rates}):
        predictions = AdaptiveReader(model, rate, spec.carry_gradients).read(sentences)
        at_rate = perplexity([prediction.surprisal for prediction in predictions])
        # A rate at which the model diverges must lose to every other.
        perplexities[rate] = math.inf if math.isnan(at_rate) else at_rate

    best_rate = min(spec.rates, key=lambda rate: perplexities[rate])
    for rate in perplexities:
        yield {
            "sentences": len(sentences),
            "rate": rate,
            "perplexity": perplexities[rate],
            "chosen": rate == best_rate,
        }


def _validation_sentences(spec: SweepScores, model: Model) -> list[Stream]:
    """Return the first sentences of the text's validation part, as the model's own tokens.

    They keep their order, since what a model gains lies in an article's earlier sentences.
    """
    folder = Path(spec.text)
    text_words = Vocabulary.load(folder).words
    sentences = []
    for tokens in as_sentences(load_streams(folder)["valid"])[: spec.sentences]:
        words = [text_words[token] for token in tokens]
        sentences.append(align(model, words).encode(model.vocabulary))
    return sentences


def chosen_rate(sweep: str) -> float:
    """Read the best rate from the table of one model's sweep, given its path."""
    table = read_table(Path(sweep))
    return float(table.loc[table["chosen"], "rate"].item())
