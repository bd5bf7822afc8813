"""Which of a Hugging Face tokenizer's tokens belong to each word."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from simreader.core import SimreaderError

# Thai, Japanese and Chinese, with their punctuation
_UNSPACED_SCRIPT = re.compile(
    "[\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U000323af]"
)
# Word processors curl these unasked, and to a reader they are the same. GPT-2 met almost none, and
# gives "today’s" 40 bits more than "today's".
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
# A text gets no special token, even where it spells one out.
_AS_PLAIN_TEXT = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}


def subwords_of(tokenizer: Any, words: Sequence[str], spaced: Sequence[bool]) -> list[list[int]]:
    """Return the token ids of each word. `spaced` says which words have a space before them.

    In Chinese, Japanese and Thai a space only shows where a word ends, and is not read.
    """
    if sum(has_unspaced_script(word) for word in words) > len(words) / 2:
        joined_words = _words_without_space_before(words)
    else:
        joined_words = set()
        words = [word.translate(_STRAIGHT_QUOTES) for word in words]
    pieces = list(words)
    for index in range(1, len(words)):
        if spaced[index] and index not in joined_words:
            pieces[index] = f" {words[index]}"
    ids_by_word = _tokenize_together(tokenizer, pieces)
    if not joined_words:
        return ids_by_word

    # A token that spans two words would charge the first for part of the second. So each word is
    # tokenized alone, provided that this spells the same text.
    ids_apart = [_token_ids(tokenizer, piece) for piece in pieces]
    if tokenizer.decode(list(chain(*ids_apart))) == tokenizer.decode(list(chain(*ids_by_word))):
        return ids_apart
    for index in sorted(joined_words):
        if not ids_by_word[index]:
            raise SimreaderError(
                f"The model has one token for '{words[index - 1]} {words[index]}'. "
                "Join these words."
            )
    return ids_by_word


def has_unspaced_script(text: str) -> bool:
    """Say whether a text has characters of a script without spaces between its words."""
    return _UNSPACED_SCRIPT.search(text) is not None


def _words_without_space_before(words: Sequence[str]) -> set[int]:
    """Return the indices of the words that meet the one before them in a script without spaces."""
    return {
        index
        for index in range(1, len(words))
        if has_unspaced_script(words[index - 1][-1] + words[index][0])
    }


def _token_ids(tokenizer: Any, text: str) -> list[int]:
    return tokenizer(text, **_AS_PLAIN_TEXT)["input_ids"]


def _tokenize_together(tokenizer: Any, pieces: list[str]) -> list[list[int]]:
    """Tokenize the pieces as one text, and give each token to the piece in which it starts."""
    text = "".join(pieces)
    piece_ends = list(accumulate(len(piece) for piece in pieces))
    if tokenizer.is_fast:
        encoded = tokenizer(text, return_offsets_mapping=True, **_AS_PLAIN_TEXT)
        ids = encoded["input_ids"]
        token_starts = [start for start, _ in encoded["offset_mapping"]]
    else:
        # A slow tokenizer gives no offsets. So places are counted in tokens, and a piece ends
        # after the tokens that the text up to its end shares with the whole text.
        ids = _token_ids(tokenizer, text)
        token_starts = list(range(len(ids)))
        shared = [common_prefix(ids, _token_ids(tokenizer, text[:end])) for end in piece_ends]
        piece_ends = list(accumulate(shared, max))
    piece_indices = np.searchsorted(piece_ends, token_starts, side="right").tolist()
    ids_by_piece: list[list[int]] = [[] for _ in pieces]
    for token_id, index in zip(ids, piece_indices, strict=True):
        ids_by_piece[min(index, len(pieces) - 1)].append(token_id)
    return ids_by_piece


def common_prefix(first: list[int], second: list[int]) -> int:
    """Return for how many tokens two lists agree from their start."""
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return length
