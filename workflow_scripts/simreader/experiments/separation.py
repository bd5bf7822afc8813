"""The job that measures how far apart some models' hidden states lie in two languages."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from simreader.corpora.streams import as_sentences, load_streams, select
from simreader.corpora.vocabulary import Vocabulary
from simreader.errors import SimreaderError
from simreader.experiments.align import align
from simreader.experiments.distance import MEASURES, States, measure_distance
from simreader.models.batching import batches, padded
from simreader.models.device import choose_device
from simreader.models.networks import Network
from simreader.models.record import has_diverged
from simreader.models.store import Model, load_model
from simreader.study.analysis_specs import SeparationScores
from simreader.tables import write_table

_TOKENS_IN_A_BATCH = 4096
_FEWEST_SENTENCES = 10


def score_separation(spec: SeparationScores) -> None:
    device = choose_device(spec.compute.device)
    texts = [(language, _test_part(Path(text), spec.sentences)) for language, text in spec.texts]
    rows = []
    for folder in (Path(each) for each in spec.models if not has_diverged(each)):
        states = (hidden_states(load_model(folder, device, code), text) for code, text in texts)
        rows.append((folder.name, *measure_distance(*states)))
    write_table(spec.table, pd.DataFrame(rows, columns=["model", *MEASURES]), spec.notes)


def _test_part(folder: Path, most: int) -> list[list[str]]:
    stream, words = load_streams(folder)["test"], Vocabulary.load(folder).words
    if (count := int((stream == 0).sum())) < _FEWEST_SENTENCES:
        raise SimreaderError(f"{folder} has {count} test sentences, too few to measure.")
    chosen = select(stream, np.random.RandomState(1).permutation(count)[:most])
    return [[words[token] for token in sentence] for sentence in as_sentences(chosen)]


@torch.no_grad()
def hidden_states(model: Model, sentences: Sequence[list[str]]) -> States:
    """The last layer's state after each known token, with every sentence read from its start."""
    network, vocabulary = model.network, model.vocabulary
    assert isinstance(network, Network), "planning refuses a Hugging Face model"
    encoded = [align(model, words, pretokenized=True).encode(vocabulary) for words in sentences]
    found: dict[int, np.ndarray] = {}
    for batch in batches(encoded, _TOKENS_IN_A_BATCH):
        tokens = torch.from_numpy(padded(encoded, batch, vocabulary.eos)).to(network.device)
        hidden = network.read(network.embedding(tokens.T)).cpu().numpy()
        found |= {each: hidden[1 : len(encoded[each]) + 1, n] for n, each in enumerate(batch)}
    numbers = np.concatenate(encoded)
    known = numbers != vocabulary.unk
    return States(
        np.concatenate([found[each] for each in range(len(encoded))])[known].astype(np.float64),
        np.array(vocabulary.words, dtype=object)[numbers[known]],
        np.repeat(np.arange(len(encoded)), [len(each) for each in encoded])[known],
    )
