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
from .plan import SeparationScores

_TOKENS_IN_A_BATCH = 4096
_FEWEST_SENTENCES = 10


def measure(spec: SeparationScores, model: Model) -> Rows:
    """Yield one row, with the distances between the model's states in the two texts."""
    # The model comes with its vocabulary for the first text's language.
    (_, first_folder), (second_language, second_folder) = spec.texts
    second_vocabulary = Vocabulary.for_reading(model.folder, second_language)
    second_model = replace(model, vocabulary=second_vocabulary)
    first_states = hidden_states(model, _draw_test_sentences(first_folder, spec.sentences))
    second_states = hidden_states(second_model, _draw_test_sentences(second_folder, spec.sentences))
    yield measure_distance(first_states, second_states)._asdict()


def _draw_test_sentences(folder: str, most: int) -> list[list[str]]:
    """Return sentences from a prepared text's test part. Every model gets the same ones."""
    stream = load_streams(Path(folder))["test"]
    words = Vocabulary.load(Path(folder)).words
    available = int((stream == 0).sum())  # Token 0 is the <eos> that ends each sentence.
    if available < _FEWEST_SENTENCES:
        raise SimreaderError(f"{folder} has {available} test sentences, too few to measure.")
    chosen = select_sentences(stream, np.random.RandomState(1).permutation(available)[:most])
    return [[words[token] for token in sentence] for sentence in as_sentences(chosen)]


@torch.no_grad()
def hidden_states(model: Model, sentences: Sequence[list[str]]) -> States:
    """Return the last layer's state after each known token. Each sentence is read on its own."""
    network = model.network
    vocabulary = model.vocabulary
    assert isinstance(network, Network), "planning refuses a Hugging Face model"
    encoded = [align(model, words, pretokenized=True).encode(vocabulary) for words in sentences]
    lengths = [len(sentence) for sentence in encoded]

    states_by_sentence: dict[int, np.ndarray] = {}
    for batch in batch_by_length(encoded, _TOKENS_IN_A_BATCH):
        tokens = torch.from_numpy(pad_sentences(encoded, batch, vocabulary.eos)).to(network.device)
        hidden = network.read(network.embedding(tokens.T)).cpu().numpy()
        for column, index in enumerate(batch):
            # The first state follows the <eos> that opens the sentence, and the last ones padding.
            states_by_sentence[index] = hidden[1 : lengths[index] + 1, column]

    vectors = np.concatenate([states_by_sentence[index] for index in range(len(encoded))])
    token_ids = np.concatenate(encoded)
    is_known = token_ids != vocabulary.unk
    return States(
        vectors=vectors[is_known].astype(np.float64),
        words=np.array(vocabulary.words, dtype=object)[token_ids[is_known]],
        sentences=np.repeat(np.arange(len(encoded)), lengths)[is_known],
    )
