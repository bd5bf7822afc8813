"""The job that measures how far apart some models' hidden states lie in two languages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from simreader.core import SimreaderError
from simreader.corpora.streams import as_sentences, load_streams, select_sentences
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.measuring import Model, Rows, align
from simreader.models.batching import batch_by_length, pad_sentences
from simreader.models.networks import Network

from .distance import States, measure_distance
from .plan import DISTANCES, SeparationScores

_TOKENS_IN_A_BATCH = 4096
_FEWEST_SENTENCES = 10


def measure(spec: SeparationScores, model: Model) -> Rows:
    second = Vocabulary.for_reading(model.folder, spec.texts[1][0])
    models = model, replace(model, vocabulary=second)
    texts = (_test_part(Path(folder), spec.sentences) for _, folder in spec.texts)
    yield dict(zip(DISTANCES, measure_distance(*map(hidden_states, models, texts)), strict=True))


def _test_part(folder: Path, most: int) -> list[list[str]]:
    stream, words = load_streams(folder)["test"], Vocabulary.load(folder).words
    if (count := int((stream == 0).sum())) < _FEWEST_SENTENCES:
        raise SimreaderError(f"{folder} has {count} test sentences, too few to measure.")
    chosen = select_sentences(stream, np.random.RandomState(1).permutation(count)[:most])
    return [[words[token] for token in sentence] for sentence in as_sentences(chosen)]


@torch.no_grad()
def hidden_states(model: Model, sentences: Sequence[list[str]]) -> States:
    """The last layer's state after each known token, with every sentence read from its start."""
    network, vocabulary = model.network, model.vocabulary
    assert isinstance(network, Network), "planning refuses a Hugging Face model"
    encoded = [align(model, words, pretokenized=True).encode(vocabulary) for words in sentences]
    found: dict[int, np.ndarray] = {}
    for batch in batch_by_length(encoded, _TOKENS_IN_A_BATCH):
        tokens = torch.from_numpy(pad_sentences(encoded, batch, vocabulary.eos)).to(network.device)
        hidden = network.read(network.embedding(tokens.T)).cpu().numpy()
        found |= {each: hidden[1 : len(encoded[each]) + 1, n] for n, each in enumerate(batch)}
    numbers = np.concatenate(encoded)
    known = numbers != vocabulary.unk
    return States(
        np.concatenate([found[each] for each in range(len(encoded))])[known].astype(np.float64),
        np.array(vocabulary.words, dtype=object)[numbers[known]],
        np.repeat(np.arange(len(encoded)), [len(each) for each in encoded])[known],
    )
