"""Which of a Hugging Face tokenizer's tokens belong to each word."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise, takewhile
from typing import Any

import numpy as np

from simreader.core import SimreaderError

# Thai, Japanese and Chinese, with their punctuation
_UNSPACED = re.compile(
    "[\u0e00-\u0e7f\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U000323af]"
)
# Word processors curl these unasked, and to a reader they are the same. GPT-2 met almost none, and
# gives "today’s" 40 bits more than "today's".
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_OPTIONS = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}


def ends_unspaced(text: str) -> bool:
    """Say whether a text's last word is in a script that has no spaces between its words."""
    return bool(_UNSPACED.search(text.rpartition(" ")[2]))


def subwords_of(tokenizer: Any, words: Sequence[str], spaced: Sequence[bool]) -> list[list[int]]:
    """In Chinese, Japanese and Thai a space only shows where a word ends, and is not read."""
    is_unspaced = sum(bool(_UNSPACED.search(word)) for word in words) > len(words) / 2
    if not is_unspaced:
        words = [word.translate(_STRAIGHT_QUOTES) for word in words]
    pieces, marks = list(words[:1]), []
    for place, ((before, word), gap) in enumerate(zip(pairwise(words), spaced[1:], strict=True), 1):
        if is_mark := is_unspaced and _UNSPACED.search(before[-1] + word[0]):
            marks.append(place)
        pieces.append(f" {word}" if gap and not is_mark else word)
    numbers, owners = _owned(tokenizer, pieces)
    found: list[list[int]] = [[] for _ in words]
    for number, owner in zip(numbers, owners, strict=True):
        found[min(owner, len(words) - 1)].append(number)
    if not marks:
        return found
    # A token that spans two words would charge the first for part of the second.
    apart = [tokenizer(piece, **_OPTIONS)["input_ids"] for piece in pieces]
    if tokenizer.decode([n for each in apart for n in each]) == tokenizer.decode(numbers):
        return apart
    for place in (place for place in marks if not found[place]):
        raise SimreaderError(
            f"The model has one token for '{words[place - 1]} {words[place]}'. Join these words."
        )
    return found


def _owned(tokenizer: Any, pieces: list[str]) -> tuple[list[int], list[int]]:
    """The tokens of the joined pieces, and the piece in which each starts."""
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    if tokenizer.is_fast:
        encoded = tokenizer(text, return_offsets_mapping=True, **_OPTIONS)
        numbers, starts = encoded["input_ids"], [start for start, _ in encoded["offset_mapping"]]
    else:  # it gives no offsets, so count the tokens that each beginning of the text shares
        numbers = tokenizer(text, **_OPTIONS)["input_ids"]
        beginnings = (tokenizer(text[:end], **_OPTIONS)["input_ids"] for end in ends)
        ends = list(accumulate((_shared(numbers, each) for each in beginnings), max))
        starts = list(range(len(numbers)))
    return numbers, np.searchsorted(ends, starts, side="right").tolist()


def _shared(one: list[int], other: list[int]) -> int:
    return sum(1 for _ in takewhile(bool, map(int.__eq__, one, other)))
