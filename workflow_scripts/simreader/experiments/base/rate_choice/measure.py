"""The job in which one model adapts to a text at each rate, and what follows from its table."""

import math
from pathlib import Path

from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align
from simreader.models.predict import perplexity

from .plan import SweepScores


def measure(spec: SweepScores, model: Model) -> Rows:
    """Rate 0 is always measured, to show the gain, but is chosen only if the study lists it."""
    words = Vocabulary.load(Path(spec.text)).words
    # In the text's own order, since what a model gains lies in an article's earlier sentences.
    part = as_sentences(load_streams(Path(spec.text))["valid"])[: spec.sentences]
    sentences = [align(model, [words[n] for n in each]).encode(model.vocabulary) for each in part]
    found = {}
    for rate in sorted({0.0, *spec.rates}):
        predictions = AdaptiveReader(model, rate, spec.carry_gradients).read(sentences)
        value = perplexity([each.surprisal for each in predictions])
        found[rate] = math.inf if math.isnan(value) else value
    best = min(spec.rates, key=found.__getitem__)
    for rate, value in found.items():
        yield {"sentences": len(part), "rate": rate, "perplexity": value, "chosen": rate == best}


def chosen_rate(sweep: str) -> float:
    table = read_table(Path(sweep))
    return float(table.loc[table["chosen"], "rate"].item())
