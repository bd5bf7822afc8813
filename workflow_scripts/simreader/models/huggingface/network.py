"""What causal and masked Hugging Face networks share: a tokenizer, and its tokens' names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from simreader.core import SimreaderError
from simreader.corpora import EOS, UNK
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.huggingface.align import subwords_of


class HuggingFaceNetwork(nn.Module):
    """A network of `transformers` with its tokenizer.

    Attributes:
        output_size: How many tokens the network predicts among.
        end_id: The token that ends a text, which the vocabulary calls `<eos>`.
        window: How many tokens the network can read at once.
    """

    def __init__(
        self, tokenizer: Any, model: Any, *, output_size: int, end_id: int, window: int
    ) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.model = model
        self.output_size = output_size
        self.end_id = end_id
        self.window = window
        self.token_names = _unique_token_names(tokenizer, output_size, end_id)

    @property
    def vocabulary(self) -> Vocabulary:
        """Return the tokenizer's tokens as a vocabulary, in which they keep their ids."""
        return Vocabulary(self.token_names)

    @property
    def device(self) -> torch.device:
        """Return the device that holds the weights."""
        return next(self.parameters()).device

    def tokens_of(self, words: Sequence[str], spaced: Sequence[bool]) -> list[list[str]]:
        """Return each word's subwords. `spaced` says which words have a space before them."""
        subwords = []
        for word, ids in zip(words, subwords_of(self.tokenizer, words, spaced), strict=True):
            if max(ids, default=0) >= self.output_size:
                raise SimreaderError(f"The model has no row for its tokenizer's token '{word}'.")
            subwords.append([self.token_names[token_id] for token_id in ids])
        return subwords


def _unique_token_names(tokenizer: Any, output_size: int, end_id: int) -> list[str]:
    """Return a name for each token id, with `<eos>` and `<unk>` among them.

    A vocabulary finds a token by its name, so a name that is missing or shared gains the id.
    """
    names = tokenizer.convert_ids_to_tokens(list(range(min(output_size, len(tokenizer)))))
    uses = Counter([*names, EOS, UNK, None])
    unknown_id = tokenizer.unk_token_id
    unique_names = []
    for token_id, name in enumerate(names):
        if token_id == end_id:
            unique_names.append(EOS)
        elif token_id == unknown_id:
            unique_names.append(UNK)
        elif uses[name] == 1:
            unique_names.append(name)
        else:
            unique_names.append(f"{name} {token_id}")
    if UNK not in unique_names:
        unique_names.append(UNK)
    return unique_names
