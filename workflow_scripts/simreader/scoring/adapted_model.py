"""A model that has adapted to some sentences, and learns nothing from what it reads afterwards."""

import math
from collections.abc import Iterable
from dataclasses import replace

from simreader.core import SimreaderError
from simreader.models.store import Model
from simreader.scoring.adaptation import AdaptiveReader
from simreader.scoring.words import Sentence


def adapted_model(
    model: Model, sentences: Iterable[Sentence], rate: float, carry_gradients: bool = False
) -> Model:
    """Return a copy of a model that has taken one step on each aligned sentence, in order."""
    if not 0 <= rate < math.inf:
        raise SimreaderError(f"The learning rate should be 0 or more, not {rate}.")
    reader = AdaptiveReader(model, rate, carry_gradients)
    if rate == 0:
        return model
    reader.read(sentence.encode(model.vocabulary) for sentence in sentences)
    network = reader.network.eval()
    network.zero_grad()  # The gradients take as much memory as the weights.
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise SimreaderError(f"At the rate {rate:g} the model's weights overflow. Lower the rate.")
    return replace(model, network=network)
