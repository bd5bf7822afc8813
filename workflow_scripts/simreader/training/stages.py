"""Training that goes on from an earlier stage's model."""

from pathlib import Path

import torch

from simreader.core import SimreaderError
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.networks import Network
from simreader.models.store import load_model


@torch.no_grad()
def take_over(network: Network, vocabulary: Vocabulary, folder: Path) -> Vocabulary:
    """Give a fresh network the earlier one's weights. The vocabulary gets its counts too.

    New words keep their random rows, and start as unlikely as the least likely old one.
    """
    earlier = load_model(folder, network.device)
    old = earlier.network
    assert isinstance(old, Network), "planning refuses a Hugging Face model"
    if old.shape.layout != network.shape.layout:
        raise SimreaderError(
            f"A stage must have the type, size and layers of the one that it comes `after`. It is "
            f"{network.shape}, and {folder} is {old.shape}."
        )
    if network.shape.tied and not old.shape.tied:
        raise SimreaderError(
            f"A stage with `tied` weights cannot come `after` {folder}, which has two matrices."
        )
    for ours, theirs in zip(network.body_parameters(), old.body_parameters(), strict=True):
        ours.copy_(theirs)
    places = vocabulary.encode(earlier.vocabulary.words).tolist()
    network.embedding.weight[places] = old.embedding.weight
    network.output.weight[places] = old.output.weight
    network.output.bias.fill_(old.output.bias.min())[places] = old.output.bias
    counts = {language: list(each) for language, each in vocabulary.counts.items()}
    for language, each in earlier.vocabulary.counts.items():
        total = counts.setdefault(language, [0] * len(vocabulary))
        for place, count in zip(places, each, strict=True):
            total[place] += count
    return Vocabulary(vocabulary.words, counts)
