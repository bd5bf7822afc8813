"""The job that measures networks and their n-gram baselines on the same held-out tokens."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.measuring import Model, Rows, align
from simreader.models.ngram import KneserNey
from simreader.models.predict import perplexity, predict

from .baselines import ngram_model
from .plan import BASELINES, HELD_OUT_SENTENCES, CompetenceScores


def measure(spec: CompetenceScores, model: Model) -> Rows:
    """Yield one network's perplexity beside the baselines'.

    A model with less memory is read with its whole memory, since it is its weights that learned.
    """
    sentences, baselines = _held_out(spec)
    predictions = predict(model.network, sentences, model.vocabulary.eos)
    yield {
        "language": spec.language,
        "tokens": sum(len(prediction.surprisal) for prediction in predictions),
        "perplexity": perplexity([prediction.surprisal for prediction in predictions]),
        **baselines,
    }


@lru_cache(maxsize=1)  # all of a job's networks have one vocabulary, and so the same tokens
def _held_out(spec: CompetenceScores) -> tuple[list[Stream], dict[str, float]]:
    """Return a sample of the test sentences, and each baseline's perplexity on them."""
    written = []
    for folder in map(Path, spec.texts):
        words = Vocabulary.load(folder).words
        written += [(words, sentence) for sentence in as_sentences(load_streams(folder)["test"])]
    places = np.random.RandomState(1).permutation(len(written))[:HELD_OUT_SENTENCES]
    sample = [
        [words[token] for token in tokens] for words, tokens in map(written.__getitem__, places)
    ]
    sentences: list[Stream] = []
    perplexities = {}
    for name, order in BASELINES.items():
        baseline = ngram_model(spec.corpora, order, spec.language)
        assert isinstance(baseline.network, KneserNey)
        sentences = sentences or [
            align(baseline, words, pretokenized=True).encode(baseline.vocabulary)
            for words in sample
        ]
        stream = np.concatenate(
            [np.append(tokens, baseline.vocabulary.eos) for tokens in sentences]
        )
        perplexities[name] = perplexity([baseline.network.surprisal(stream)])
    return sentences, perplexities
