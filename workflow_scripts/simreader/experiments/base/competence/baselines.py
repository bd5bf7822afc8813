"""Counts the n-gram models that a corpus's networks are compared with."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simreader.corpora.streams import load_streams
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.models.ngram import KneserNey, count_tables
from simreader.models.store import Model


def ngram_model(corpora: Sequence[str], order: int, language: str | None) -> Model:
    """Return an n-gram model of all stages' training text, with the last stage's vocabulary.

    Args:
        corpora: The folder of the corpus of each stage of training, from the first.
        order: The n of its n-grams.
        language: What it will read, in case the vocabulary has separate entries for each language.
    """
    last_corpus = Path(corpora[-1])
    vocabulary = Vocabulary.load(last_corpus)
    training_streams = []
    for folder in map(Path, corpora):
        # Each corpus numbers its words in its own way.
        renumbered = vocabulary.encode(Vocabulary.load(folder).words)
        for part, stream in sorted(load_streams(folder).items()):
            if part.startswith("train."):
                training_streams.append(renumbered[stream])
    tables = count_tables(np.concatenate(training_streams), order, len(vocabulary))
    return Model(
        network=KneserNey(tables, len(vocabulary)),
        vocabulary=Vocabulary.for_reading(last_corpus, language),
        tokeniser=stored_tokeniser(last_corpus),
    )
