"""Counts the n-gram models that stand beside a corpus's networks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simreader.corpora.streams import load_streams
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.models.ngram import KneserNey, count_tables
from simreader.models.store import Model


def ngram_model(corpora: Sequence[str], order: int, language: str | None) -> Model:
    """Return an n-gram model of all stages' training text, with the last stage's vocabulary."""
    last = Path(corpora[-1])
    vocabulary, streams = Vocabulary.load(last), []
    for folder in map(Path, corpora):
        numbers = vocabulary.encode(Vocabulary.load(folder).words)
        parts = sorted(load_streams(folder).items())
        streams += [numbers[stream] for name, stream in parts if name.startswith("train.")]
    tables = count_tables(np.concatenate(streams), order, len(vocabulary))
    return Model(
        network=KneserNey(tables, len(vocabulary)),
        vocabulary=Vocabulary.for_reading(last, language),
        tokeniser=stored_tokeniser(last),
    )
