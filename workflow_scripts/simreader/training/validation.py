"""A model's perplexity on held-out text, which is scored sentence by sentence."""

import torch

from simreader.corpora.streams import Stream, as_sentences
from simreader.models.batching import batch_by_length, pad_sentences
from simreader.models.networks import Network
from simreader.models.predict import LOG2_E, perplexity, predict
from simreader.training.kernels.compiled import sum_of_powers
from simreader.training.kernels.compiled_output_layer import suits_compiled_code
from simreader.training.kernels.output_layer import is_within_range

_TOKENS_IN_A_BATCH = 1024


def stream_perplexity(network: Network, stream: Stream, eos: int) -> float:
    """Return the perplexity that `predict` gives, by compiled code where that is quicker."""
    sentences = as_sentences(stream)
    if suits_compiled_code(network.output):
        surprisals = _compiled_surprisals(network, sentences, eos)
        if surprisals is not None:
            return perplexity([surprisals.double().numpy()])
    return perplexity([prediction.surprisal for prediction in predict(network, sentences, eos)])


def have_same_sentences(first: Stream, second: Stream) -> bool:
    """Say whether two streams differ at most in the order of their sentences."""

    def in_fixed_order(stream: Stream) -> list[bytes]:
        return sorted(sentence.tobytes() for sentence in as_sentences(stream))

    return len(first) == len(second) and in_fixed_order(first) == in_fixed_order(second)


@torch.no_grad()
def _compiled_surprisals(
    network: Network, sentences: list[Stream], eos: int
) -> torch.Tensor | None:
    """Return the surprisals of all tokens in any order, or None if the logits are too extreme."""
    network.eval()
    output = network.output
    surprisals = []
    for batch in batch_by_length(sentences, _TOKENS_IN_A_BATCH):
        tokens = torch.from_numpy(pad_sentences(sentences, batch, eos)).T
        lengths = torch.tensor([len(sentences[index]) + 1 for index in batch])
        is_real = torch.arange(len(tokens) - 1)[:, None] < lengths
        hidden = network.read(network.embedding(tokens[:-1]))[is_real]
        targets = tokens[1:][is_real]
        total = sum_of_powers(output.weight, output.bias, hidden)
        if not is_within_range(total):
            return None
        target_logits = (hidden * output.weight[targets]).sum(1) + output.bias[targets]
        surprisals.append(total.log2() - target_logits * LOG2_E)
    return torch.cat(surprisals)
