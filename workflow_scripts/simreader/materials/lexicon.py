"""Splits typed words as one of our models would. This needs its vocabulary, and not its weights."""

from collections.abc import Sequence
from dataclasses import replace

from simreader.core import Frozen
from simreader.core.model_specs import Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.subwords import split_token
from simreader.corpora.tokenise import tokenise_words, turkish_lower
from simreader.corpora.vocabulary import Vocabulary


class Lexicon(Frozen):
    """A vocabulary, with the rules by which its text was tokenised."""

    vocabulary: Vocabulary
    tokeniser: Tokeniser

    def tokens_of(self, words: list[str], pretokenized: bool = False) -> list[Sequence[str]]:
        """Return at least one token for each word of a sentence."""
        if self.tokeniser.turkish:
            return self._turkish_tokens_of(words, pretokenized)
        if pretokenized:
            tokens_by_word: list[Sequence[str]] = [(self._in_case(word),) for word in words]
        else:
            tokens_by_word = self._tokenise(words)
        if self.tokeniser.subwords:
            return [self._pieces_of(tokens) for tokens in tokens_by_word]
        return tokens_by_word

    def _in_case(self, word: str) -> str:
        return word.lower() if self.tokeniser.lowercase else word

    def _tokenise(self, words: list[str]) -> list[Sequence[str]]:
        tokens_by_word: list[Sequence[str]] = []
        for position, tokens in enumerate(tokenise_words(words, self.tokeniser)):
            word = self._in_case(words[position])
            is_entry = word in self.vocabulary.index and word != EOS
            ends_sentence = position == len(words) - 1 and word.endswith(".")
            if self.tokeniser.trust_vocabulary and is_entry and not ends_sentence:
                tokens_by_word.append((word,))
            else:
                # A word of invisible characters has no token.
                tokens_by_word.append(tokens or (UNK,))
        return tokens_by_word

    def _pieces_of(self, tokens: Sequence[str]) -> list[str]:
        return [piece for token in tokens for piece in split_token(token, self.vocabulary.index)]

    def _turkish_tokens_of(self, words: list[str], pretokenized: bool) -> list[Sequence[str]]:
        ordinary = replace(self, tokeniser=replace(self.tokeniser, turkish=False))
        as_turkish = ordinary.tokens_of([turkish_lower(word) for word in words], pretokenized)
        if len(self.vocabulary.counts) < 2:
            return as_turkish
        # A bilingual model met I as i too. It reads the spelling that it met most.
        as_other = ordinary.tokens_of([word.replace("İ", "i") for word in words], pretokenized)
        spellings_by_word = zip(as_turkish, as_other, strict=True)
        return [max(spellings, key=self._count_of_rarest) for spellings in spellings_by_word]

    def _count_of_rarest(self, tokens: Sequence[str]) -> int:
        return min(self._training_count(token) for token in tokens)

    def _training_count(self, token: str) -> int:
        if token not in self.vocabulary.index:
            return 0
        number = self.vocabulary.index[token]
        return sum(counts[number] for counts in self.vocabulary.counts.values())


def unknown_tokens(vocabulary: Vocabulary, words: Sequence[Sequence[str]]) -> list[str]:
    """Return the tokens of these words that a model would read as `<unk>`."""
    tokens = [token for word in words for token in word]
    return [token for token in tokens if token not in vocabulary.index or token == UNK]
