"""Cloze for models whose tokens are pieces of words.

Such a model has no probability for a word as such. Here it is that of the word's pieces, times that
of the word's ending there: of a space, a punctuation mark or the text's end coming next. So `but`
gets nothing from `butter`, and `butter` is as likely before a stop as before another word.
"""

import heapq
from itertools import groupby

import numpy as np
import regex
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.corpora import EOS, UNK
from simreader.corpora.subwords import WORD_START, split_token
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.store import Model
from simreader.scoring.gaps import (
    LETTER,
    WHOLE_WORD,
    Completion,
    Gap,
    Standing,
    can_be_followed,
    likeliest_tokens,
    matching,
    probability_along,
)
from simreader.scoring.next_tokens import (
    LONGEST_ENDING,
    FrameReader,
    Probabilities,
    Tokens,
    read_frame,
)

# If more first pieces than this are likelier than a word, each of them counts as one word. To
# follow up each takes as long as to score a token, and a rare word has thousands above it.
EXACT_RANKS = 100
_PREFIXES_FOR_EACH_WORD = 20  # at most, so that a model which repeats itself ends its search
_PREFIXES_AT_ONCE = 16

# U+FFFD stands for some of a character's bytes.
_PIECE_OF_A_WORD = regex.compile(rf"['’-]?({LETTER}|\ufffd)\S*|['’-]")
_START_OF_A_WORD = regex.compile(rf"(({LETTER}|\ufffd)\S*)?")


class _Opening(Frozen):
    """What a search of one gap starts from."""

    reader: FrameReader
    first: Probabilities  # of each token as the word's first
    can_begin: NDArray[np.bool]  # for each token
    is_spaced: bool  # whether the word's first token has a space


class ClozeInPieces:
    """It fills gaps for a model whose tokens are pieces of words, by a best-first search."""

    def __init__(self, model: Model) -> None:
        self._model = model
        texts, self._has_space = _texts_of_tokens(model)
        self._can_continue = matching(_PIECE_OF_A_WORD, texts) & ~self._has_space
        self._can_begin = matching(_START_OF_A_WORD, texts) & self._has_space
        self._ends_word = ~self._can_continue

    def likeliest(self, gap: Gap, count: int) -> list[Completion]:
        """Return the likeliest words for a gap, from the first."""
        words, unexplored = self._search(self._open(gap), count=count, floor=0.0)
        # If the search gave up, a word below what it left could be out of order.
        surely_above = max(unexplored, default=0.0)
        sure = [word for word in words.values() if word.probability >= surely_above]
        return sorted(sure, key=lambda word: -word.probability)[:count]

    def standing(self, gap: Gap) -> Standing:
        """Return the probability of what stands in a gap, and its rank if it is one word."""
        _, inside, _ = gap.token_ids(self._model)
        if not can_be_followed(self._model, inside):
            return Standing()
        opening = self._open(gap)
        following = opening.reader.along([inside])[0]
        probability = opening.first[inside[0]] * probability_along(following[:-1], inside[1:])
        probability *= following[-1, self._ends_word].sum()
        if not gap.is_one_word:
            return Standing(probability)
        is_rival = opening.can_begin & (opening.first > probability)
        if is_rival.sum() > EXACT_RANKS:
            is_rival[inside[0]] = False
            return Standing(probability, rank=1 + is_rival.sum())
        words, unexplored = self._search(opening, count=None, floor=probability)
        words.pop(inside, None)
        return Standing(probability, rank=1 + len(words) + len(unexplored))

    def _open(self, gap: Gap) -> _Opening:
        before, inside, _ = gap.token_ids(self._model)
        reader = read_frame(self._model, before)
        is_spaced = bool(self._has_space[inside[0]])
        return _Opening(
            reader=reader,
            first=reader.first / self._share_of_new_words(reader.first, before, is_spaced),
            can_begin=self._can_begin if is_spaced else self._can_continue,
            is_spaced=is_spaced,
        )

    def _share_of_new_words(self, first: Probabilities, before: Tokens, is_spaced: bool) -> float:
        """Return the probability that a word begins, which the space correction takes as given."""
        network = self._model.network
        if not isinstance(network, PretrainedNetwork) or not network.space_correction:
            return 1.0
        with_space = first[self._has_space].sum()
        if network.space_correction == "minicons":
            return with_space if before and is_spaced else 1.0
        if is_spaced:
            return with_space + first[network.end_id]
        return 1.0 if before else first[~self._has_space].sum()

    def _search(
        self, opening: _Opening, count: int | None, floor: float
    ) -> tuple[dict[Tokens, Completion], list[float]]:
        """Find the words that are likelier than `floor`, or at least the likeliest `count`.

        No word is likelier than its first pieces, so the likeliest prefix is always followed up
        next, until none is left that could matter.

        Returns:
            The words by their tokens, and the probabilities of any prefixes that could still matter
            when the search ran out of steps.
        """
        steps_left = _PREFIXES_FOR_EACH_WORD * max(count or 0, EXACT_RANKS // 2)
        words: dict[Tokens, Completion] = {}
        # A heap gives its least first, so each prefix goes in with its probability negated.
        prefixes: list[tuple[float, Tokens]] = []

        def add_prefixes(start: Tokens, longer: Probabilities, allowed: NDArray[np.bool]) -> None:
            for token in likeliest_tokens(longer, allowed & (longer > floor), steps_left):
                heapq.heappush(prefixes, (-longer[token], (*start, token)))

        add_prefixes((), opening.first, opening.can_begin)
        while steps_left > 0 and prefixes and -prefixes[0][0] > floor:
            batch: dict[Tokens, float] = {}
            while prefixes and -prefixes[0][0] > floor and len(batch) < _PREFIXES_AT_ONCE:
                negated, prefix = heapq.heappop(prefixes)
                batch[prefix] = -negated
            followings = _after_each(opening.reader, list(batch))
            for prefix, following in followings.items():
                probability = batch[prefix] * following[self._ends_word].sum()
                if probability > floor and (word := self._spell(prefix, opening.is_spaced)):
                    words[prefix] = Completion(word, probability)
            if count and len(words) >= count:
                floor = heapq.nlargest(count, (word.probability for word in words.values()))[-1]
            for prefix, following in followings.items():
                if len(prefix) < LONGEST_ENDING:
                    add_prefixes(prefix, batch[prefix] * following, self._can_continue)
            steps_left -= len(batch)
        return words, [-negated for negated, _ in prefixes if -negated > floor]

    def _spell(self, tokens: Tokens, is_spaced: bool) -> str | None:
        """Return the word that these tokens spell, if it is one and `score` would split it so."""
        network, vocabulary = self._model.network, self._model.vocabulary
        if isinstance(network, PretrainedNetwork):
            word = network.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip()
            if not WHOLE_WORD.fullmatch(word):
                return None
            _, pieces = network.tokens_of(["(", word], [True, is_spaced])
        else:
            word = "".join(vocabulary.words[token] for token in tokens).removeprefix(WORD_START)
            if not WHOLE_WORD.fullmatch(word):
                return None
            pieces = split_token(word, vocabulary.index)
        return word if tuple(vocabulary.encode(pieces).tolist()) == tokens else None


def _texts_of_tokens(model: Model) -> tuple[list[str], NDArray[np.bool]]:
    """Return each token's text without any space before it, and which tokens have that space."""
    network = model.network
    if not isinstance(network, PretrainedNetwork):
        pieces = model.vocabulary.words
        has_space = np.array([piece.startswith(WORD_START) for piece in pieces])
        return [piece.removeprefix(WORD_START) for piece in pieces], has_space
    has_space = network.word_starts.cpu().numpy()
    known = min(len(has_space), len(network.tokenizer))
    texts = network.tokenizer.batch_decode([[token] for token in range(known)])
    texts = [text.removeprefix(" ") for text in texts] + [UNK] * (len(has_space) - known)
    for token in network.tokenizer.all_special_ids:
        if token < known:
            texts[token] = EOS
    return texts, has_space


def _after_each(reader: FrameReader, prefixes: list[Tokens]) -> dict[Tokens, Probabilities]:
    """Return the distribution after each prefix. Those of one length are read together."""
    followings: dict[Tokens, Probabilities] = {}
    for _, group in groupby(sorted(prefixes, key=len), key=len):
        endings = list(group)
        followings.update(zip(endings, reader.along(endings)[:, -1], strict=True))
    return followings
