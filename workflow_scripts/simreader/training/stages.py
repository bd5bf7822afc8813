"""Training that goes on from an earlier stage's model."""

from pathlib import Path

import torch

from simreader.core import SimreaderError
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.networks import Network
from simreader.models.store import load_model


@torch.no_grad()
def init_from_model(network: Network, vocabulary: Vocabulary, folder: Path) -> Vocabulary:
    """Give a new network the weights of the model in `folder`.

    New words keep their random rows, and start as unlikely as the least likely old one.

    Returns:
        The new network's vocabulary, with the earlier model's counts added to its own.
    """
    earlier_model = load_model(folder, network.device)
    earlier = earlier_model.network
    assert isinstance(earlier, Network), "planning refuses a Hugging Face model"
    _check_shapes_agree(network, earlier, folder)
    for new, old in zip(network.body_parameters(), earlier.body_parameters(), strict=True):
        new.copy_(old)
    new_ids = vocabulary.encode(earlier_model.vocabulary.words).tolist()  # of the old words
    network.embedding.weight[new_ids] = earlier.embedding.weight
    network.output.weight[new_ids] = earlier.output.weight
    network.output.bias.fill_(earlier.output.bias.min())
    network.output.bias[new_ids] = earlier.output.bias
    return _add_counts(vocabulary, earlier_model.vocabulary, new_ids)


def _check_shapes_agree(network: Network, earlier: Network, folder: Path) -> None:
    if earlier.shape.layout != network.shape.layout:
        raise SimreaderError(
            f"A stage must have the type, size and layers of the one that it comes `after`. It is "
            f"{network.shape}, and {folder} is {earlier.shape}."
        )
    if network.shape.tied and not earlier.shape.tied:
        raise SimreaderError(
            f"A stage with `tied` weights cannot come `after` {folder}, which has two matrices."
        )


def _add_counts(vocabulary: Vocabulary, earlier: Vocabulary, new_ids: list[int]) -> Vocabulary:
    totals = {language: list(counts) for language, counts in vocabulary.counts.items()}
    for language, earlier_counts in earlier.counts.items():
        language_totals = totals.setdefault(language, [0] * len(vocabulary))
        for new_id, occurrences in zip(new_ids, earlier_counts, strict=True):
            language_totals[new_id] += occurrences
    return Vocabulary(words=vocabulary.words, counts=totals)
