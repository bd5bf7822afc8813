"""Has a causal network read many texts at once, and only once what they begin with in common.

An item's conditions mostly begin alike, and so do all sentences after one context or lead-in. The
texts are merged into trees of tokens, and each tree is one row of a batch. A mask lets a token
attend only to its ancestors, and its position is its depth. So it is read just as in its own text.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from simreader.corpora.streams import Stream
from simreader.models.batching import batch_by_size
from simreader.models.huggingface.align import common_prefix
from simreader.models.huggingface.spaces import NextToken

# Attention costs the square of a tree's size, and each new tree reads its first prefix again.
_TOKENS_IN_A_TREE = 128
_TOKENS_IN_A_BATCH = 512  # A CPU is no quicker on more.
_TOKENS_IN_A_BATCH_ON_GPU = 4096
_TREES_SORTED_AT_ONCE = 256
_WORDS_IN_A_TILE = 2048  # The logits of all words at once would be hundreds of megabytes.


class _Path(NamedTuple):
    """A path is one text's way through a tree."""

    sentence: int
    nodes: list[int]
    last_target: int  # the token to predict after the last node, which need not be read


class _Tree:
    """A tree's tokens are its nodes, numbered as they were added. The first is its own parent."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self.paths: list[_Path] = []

    def add(self, sentence: int, text: list[int], shared: int) -> None:
        """Add a text whose first `shared` tokens are nodes of the text that was added last."""
        nodes = self.paths[-1].nodes[:shared] if shared else []
        for token in text[shared:-1]:
            self.parents.append(nodes[-1] if nodes else 0)
            self.depths.append(len(nodes))
            nodes.append(len(self.tokens))
            self.tokens.append(token)
        self.paths.append(_Path(sentence=sentence, nodes=nodes, last_target=text[-1]))


def read_sharing_prefixes(
    model: Any,
    sentences: Sequence[Stream],
    *,
    opening: list[int],
    word_starts: Tensor,
    end_id: int,
    longest_row: int,
    entropy: bool,
    with_end: bool = True,
) -> Iterator[tuple[int, NextToken]]:
    """Yield each sentence's index with what the model expected in it, in any order.

    Args:
        model: A causal model of `transformers` that takes a mask and positions for its tokens.
        sentences: Their token ids.
        opening: The start token and any lead-in, after which each sentence is read.
        word_starts: For each token of the output layer, whether it begins with a space.
        end_id: The token that ends a text.
        longest_row: How many tokens the model can attend over. Each text must fit.
        entropy: Whether to compute the entropy.
        with_end: Whether to predict what follows a sentence. If not, that is NaN.
    """
    texts = _sorted_texts(sentences, opening, end_id, with_end)
    first_scored = len(opening) - 1  # Nothing is predicted within the lead-in.
    max_tokens = _TOKENS_IN_A_BATCH_ON_GPU if word_starts.is_cuda else _TOKENS_IN_A_BATCH
    for trees in _batches(_trees(texts, longest_row), max_tokens):
        by_node, last_logits = _read_trees(
            model,
            trees,
            first_scored=first_scored,
            word_starts=word_starts,
            end_id=end_id,
            entropy=entropy,
        )
        for row, tree in enumerate(trees):
            normaliser, entropies, space, of_token, of_end = by_node[:, row]
            for path, last_logit in zip(tree.paths, last_logits[row], strict=True):
                nodes = path.nodes[first_scored:]
                expected = np.full((4, len(sentences[path.sentence]) + 1), math.nan)
                expected[:, : len(nodes)] = NextToken(
                    target=np.append(of_token[nodes[1:]], last_logit) - normaliser[nodes],
                    entropy=entropies[nodes],
                    space=space[nodes],
                    end=of_end[nodes] - normaliser[nodes],
                )
                yield path.sentence, NextToken(*expected)


def _read_trees(
    model: Any,
    trees: Sequence[_Tree],
    *,
    first_scored: int,
    word_starts: Tensor,
    end_id: int,
    entropy: bool,
) -> tuple[NDArray[np.float64], list[list[float]]]:
    """Run the model on one batch.

    Returns:
        Five values for each node, as (5, tree, node): those of `_summarise`, the logit that its
        parent gave its token, and the logit that it gives the end token. Then, for each tree, the
        logit of each path's last target.
    """
    device = word_starts.device
    output = model.get_output_embeddings()
    tokens, parents, depths = _as_rows(trees)
    hidden = model.base_model(
        input_ids=tokens.to(device),
        attention_mask=_mask_of_ancestors(parents).to(device),
        position_ids=depths.clamp(min=0).to(device),
        use_cache=False,
    ).last_hidden_state
    is_scored = (depths >= first_scored).to(device)
    summaries = hidden.new_zeros(3, *tokens.shape)
    summaries[:, is_scored] = _summarise(output, hidden[is_scored], word_starts, entropy)
    of_parents = hidden[torch.arange(len(trees))[:, None], parents]
    token_logits = _logits_of(output, of_parents, tokens.to(device))
    end_logits = _logits_of(output, hidden, torch.tensor(end_id, device=device))
    by_node = torch.cat([summaries, token_logits[None], end_logits[None]])

    last_logits = []
    for row, tree in enumerate(trees):
        last_nodes = [path.nodes[-1] for path in tree.paths]
        last_targets = torch.tensor([path.last_target for path in tree.paths], device=device)
        last_logits.append(_logits_of(output, hidden[row, last_nodes], last_targets).tolist())
    return by_node.double().cpu().numpy(), last_logits


def _sorted_texts(
    sentences: Sequence[Stream], opening: list[int], end_id: int, with_end: bool
) -> Iterator[tuple[int, list[int]]]:
    """Yield each sentence's index and whole text, which shares most with the one before it."""
    for index in sorted(range(len(sentences)), key=lambda index: sentences[index].tobytes()):
        tokens = sentences[index].tolist()
        if with_end or not tokens:
            tokens.append(end_id)
        yield index, opening + tokens


def _trees(texts: Iterable[tuple[int, list[int]]], longest_row: int) -> Iterator[_Tree]:
    """Merge each text into the tree of the one before it, until that is full."""
    tree = _Tree()
    previous: list[int] = []
    for index, text in texts:
        inputs = text[:-1]
        shared = common_prefix(previous, inputs)
        # A long prefix is worth a large tree, in which it need not be read again.
        room = min(longest_row, _TOKENS_IN_A_TREE + 8 * shared)
        is_full = max(len(tree.tokens) + len(inputs) - shared, len(tree.paths)) > room
        if tree.paths and is_full:
            yield tree
            tree = _Tree()
            shared = 0
        tree.add(index, text, shared)
        previous = inputs
    if tree.paths:
        yield tree


def _batches(trees: Iterable[_Tree], max_tokens: int) -> Iterator[list[_Tree]]:
    """Group trees of like size, from a few at a time, so that there is little padding."""
    for some_trees in batched(trees, _TREES_SORTED_AT_ONCE):
        sizes = [len(tree.tokens) for tree in some_trees]
        for batch in batch_by_size(sizes, max_tokens):
            yield [some_trees[index] for index in batch]


def _as_rows(trees: Sequence[_Tree]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the trees' tokens, parents and depths as (tree, node). Padding has the depth -1."""

    def padded(rows: Iterable[list[int]], padding: int) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=padding)

    return (
        padded((tree.tokens for tree in trees), 0),
        padded((tree.parents for tree in trees), 0),
        padded((tree.depths for tree in trees), -1),
    )


def _mask_of_ancestors(parents: Tensor) -> Tensor:
    """Return what to add to the attention's logits, as (tree, 1, node, node)."""
    tree_count, size = parents.shape
    rows = np.arange(tree_count)
    mask = np.full((tree_count, size, size), np.finfo(np.float32).min, dtype=np.float32)
    for node, its_parents in enumerate(parents.numpy().T):
        mask[:, node] = mask[rows, its_parents]
        mask[:, node, node] = 0
    return torch.from_numpy(mask)[:, None]


def _logits_of(output: nn.Linear, hidden: Tensor, tokens: Tensor) -> Tensor:
    """Return the logit of one token for each hidden state."""
    logits = (hidden * output.weight[tokens]).sum(-1)
    return logits if output.bias is None else logits + output.bias[tokens]


def _summarise(output: nn.Linear, hidden: Tensor, word_starts: Tensor, entropy: bool) -> Tensor:
    """Return three rows: each state's log normaliser, entropy, and log probability of a space."""
    tile_totals = []
    tile_spaces = []
    tile_mean_logits = []
    for start in range(0, len(word_starts), _WORDS_IN_A_TILE):
        words = slice(start, start + _WORDS_IN_A_TILE)
        bias = None if output.bias is None else output.bias[words]
        logits = nn.functional.linear(hidden, output.weight[words], bias)
        maximum = logits.amax(1)
        logits -= maximum[:, None]
        powers = logits.exp() if entropy else logits.exp_()
        total = powers.sum(1)
        tile_totals.append(maximum + total.log())
        tile_spaces.append(maximum + (powers @ word_starts[words].to(powers)).log())
        if entropy:
            tile_mean_logits.append(maximum + logits.mul_(powers).sum(1) / total)

    totals = torch.stack(tile_totals)
    normaliser = totals.logsumexp(0)
    if entropy:
        entropies = (totals.softmax(0) * (normaliser - torch.stack(tile_mean_logits))).sum(0)
    else:
        entropies = torch.full_like(normaliser, math.nan)
    return torch.stack([normaliser, entropies, torch.stack(tile_spaces).logsumexp(0) - normaliser])
