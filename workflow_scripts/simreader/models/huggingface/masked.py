"""Masked models, such as BERT, which predict a hidden token from the text on both sides of it.

Each token is hidden in turn, and with it the later pieces of its word, which would give it away.
That is the pseudo-log-likelihood of Kauf and Ivanova (2023). It is not surprisal, since the
probabilities are not those of a text that unfolds.
"""

import math
import string
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from simreader.corpora.streams import Stream
from simreader.models.huggingface.load import load_masked, masked_window, tokens_around_a_text
from simreader.models.huggingface.network import HuggingFaceNetwork

_TOKENS_IN_A_BATCH = 1024
_CONTINUES_A_WORD = "##"  # how WordPiece marks a word's later pieces


class _Question(NamedTuple):
    """A question asks the network for one token of one sentence."""

    sentence: int
    token: int  # its place in the sentence
    answer: int  # its id
    row: list[int]  # what the network reads
    place: int  # of the token in the row


class MaskedNetwork(HuggingFaceNetwork):
    """A Hugging Face network that sees the words after the one that it predicts.

    It reads each text between the special tokens `tokens_before` and `tokens_after`.
    """

    def __init__(self, source: str | Path, revision: str = "main") -> None:
        tokenizer, model = load_masked(str(source), revision)
        before, after = tokens_around_a_text(tokenizer)
        super().__init__(
            tokenizer,
            model,
            output_size=model.config.vocab_size,
            end_id=after[-1] if after else tokenizer.mask_token_id,
            window=masked_window(tokenizer, model),
        )
        self.tokens_before = before
        self.tokens_after = after

    def predict(self, sentences: Sequence[Sequence[Stream]]) -> Iterator[tuple[int, Tensor]]:
        """Yield each sentence's index and its tokens' pseudo-surprisal in bits, in any order.

        A sentence is given as the token ids of each of its words.
        """
        lengths = [sum(len(word) for word in words) for words in sentences]
        by_length = sorted(range(len(sentences)), key=lambda index: lengths[index])
        # Rows of one length need no padding.
        for length, group in groupby(by_length, key=lambda index: lengths[index]):
            if length == 0:
                yield from ((index, torch.zeros(0)) for index in group)
                continue
            questions = (
                question for index in group for question in self._questions(index, sentences[index])
            )
            row_length = min(self.window, len(self.tokens_before) + length + len(self.tokens_after))
            bits_so_far: list[float] = []
            for batch in batched(questions, max(1, _TOKENS_IN_A_BATCH // row_length)):
                for question, bits in zip(batch, self._answer(batch), strict=True):
                    bits_so_far.append(bits)
                    if question.token == length - 1:
                        yield question.sentence, torch.tensor(bits_so_far)
                        bits_so_far = []

    def _questions(self, sentence: int, words: Sequence[Stream]) -> Iterator[_Question]:
        """Yield a question for each token. Of a long text, it has the window around that token."""
        tokens = np.concatenate(words).tolist()
        begins_word = [*self._word_beginnings(words), True]
        for token, answer in enumerate(tokens):
            word_end = begins_word.index(True, token + 1)
            masks = [self.tokenizer.mask_token_id for _ in range(token, word_end)]
            text = tokens[:token] + masks + tokens[word_end:]
            row, place = self.row_around(text, token)
            yield _Question(sentence=sentence, token=token, answer=answer, row=row, place=place)

    def row_around(self, text: list[int], place: int) -> tuple[list[int], int]:
        """Return the window around a place, with its special tokens, and that place in it."""
        room = self.window - len(self.tokens_before) - len(self.tokens_after)
        start = max(0, min(place - room // 2, len(text) - room))
        row = self.tokens_before + text[start : start + room] + self.tokens_after
        return row, len(self.tokens_before) + place - start

    def _word_beginnings(self, words: Sequence[Stream]) -> Iterator[bool]:
        """Say for each token whether it begins a word. Punctuation is a word of its own."""
        for word in words:
            follows_letters = False
            for token_id in word.tolist():
                piece = self.tokenizer.decode([token_id]).strip()
                if piece.startswith(_CONTINUES_A_WORD) and piece.strip("#"):
                    yield False
                    follows_letters = True
                else:
                    yield not follows_letters or _is_punctuation(piece[:1])
                    follows_letters = not _is_punctuation(piece[-1:])

    def _answer(self, questions: Sequence[_Question]) -> list[float]:
        """Return the bits of each question's answer."""
        rows = torch.tensor([question.row for question in questions], device=self.device)
        places = torch.tensor([question.place for question in questions], device=self.device)
        answers = torch.tensor([question.answer for question in questions], device=self.device)
        row_numbers = torch.arange(len(rows), device=self.device)

        def keep_hidden_tokens(module: Any, inputs: Any, outputs: Any) -> None:
            outputs.last_hidden_state = outputs.last_hidden_state[row_numbers, places][:, None]

        # The output layer is half of a multilingual model's work, and only one place needs it.
        with self.model.base_model.register_forward_hook(keep_hidden_tokens):
            logits = self.model(rows, attention_mask=torch.ones_like(rows)).logits
        logits = logits[:, 0] if logits.shape[1] == 1 else logits[row_numbers, places]
        nats = torch.nn.functional.cross_entropy(logits, answers, reduction="none")
        return (nats / math.log(2)).tolist()


def _is_punctuation(character: str) -> bool:
    if not character:
        return False
    return character in string.punctuation or unicodedata.category(character).startswith("P")
