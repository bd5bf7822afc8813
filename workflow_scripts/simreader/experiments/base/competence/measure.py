"""The job that measures networks and their n-gram baselines on the same held-out tokens."""

from collections.abc import Iterable, Sequence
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
    sentences, baseline_perplexities = _sentences_and_baselines(spec)
    predictions = predict(model.network, sentences, model.vocabulary.eos)
    surprisals = [prediction.surprisal for prediction in predictions]
    yield {
        "language": spec.language,
        "tokens": sum(len(of_sentence) for of_sentence in surprisals),
        "perplexity": perplexity(surprisals),
        **baseline_perplexities,
    }


# All of a job's networks have one vocabulary, and so they read the same tokens.
@lru_cache(maxsize=1)
def _sentences_and_baselines(spec: CompetenceScores) -> tuple[list[Stream], dict[str, float]]:
    """Return a sample of the test sentences, and each baseline's perplexity on them."""
    sample = _sample_test_sentences(spec.texts)
    sentences: list[Stream] = []
    perplexities = {}
    for column, order in BASELINES.items():
        baseline = ngram_model(spec.corpora, order, spec.language)
        # The baselines share that vocabulary too, so the first can encode for all.
        if not sentences:
            sentences = [
                align(baseline, words, pretokenized=True).encode(baseline.vocabulary)
                for words in sample
            ]
        perplexities[column] = _ngram_perplexity(baseline, sentences)
    return sentences, perplexities


def _sample_test_sentences(text_folders: Iterable[str]) -> list[list[str]]:
    """Return the words of some sentences from the texts' test parts, the same ones every time."""
    candidates = []
    for folder in map(Path, text_folders):
        words = Vocabulary.load(folder).words
        for tokens in as_sentences(load_streams(folder)["test"]):
            candidates.append((words, tokens))
    sample = []
    for index in np.random.RandomState(1).permutation(len(candidates))[:HELD_OUT_SENTENCES]:
        words, tokens = candidates[index]
        sample.append([words[token] for token in tokens])
    return sample


def _ngram_perplexity(baseline: Model, sentences: Sequence[Stream]) -> float:
    assert isinstance(baseline.network, KneserNey)
    stream = np.concatenate([np.append(tokens, baseline.vocabulary.eos) for tokens in sentences])
    return perplexity([baseline.network.surprisal(stream)])
