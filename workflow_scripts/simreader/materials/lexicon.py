"""What one of our models makes of typed words. This needs its vocabulary, and not its weights."""

from collections.abc import Sequence
from dataclasses import replace

from simreader.core import Frozen
from simreader.core.model_specs import Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.subwords import split_token
from simreader.corpora.tokenise import tokenise_words, turkish_lower
from simreader.corpora.vocabulary import Vocabulary


class Lexicon(Frozen):
    vocabulary: Vocabulary
    tokeniser: Tokeniser

    def tokens_of(self, words: list[str], pretokenized: bool = False) -> list[Sequence[str]]:
        """At least one token for each word of a sentence."""
        if not self.tokeniser.turkish:
            return self._split(words, pretokenized)
        own, other = (
            replace(self, tokeniser=replace(self.tokeniser, turkish=False))._split(
                each, pretokenized
            )
            for each in (
                list(map(turkish_lower, words)),
                [each.replace("İ", "i") for each in words],
            )
        )
        if len(self.vocabulary.counts) < 2:
            return own
        # A bilingual model met I as i too. It reads the spelling that it met most.
        return [max(both, key=self._times_met) for both in zip(own, other, strict=True)]

    def _times_met(self, tokens: Sequence[str]) -> int:
        places, counts = self.vocabulary.index, self.vocabulary.counts.values()
        return min(sum(each[places[t]] for each in counts) if t in places else 0 for t in tokens)

    def _split(self, words: list[str], pretokenized: bool) -> list[Sequence[str]]:
        known = self.vocabulary.index
        cased = [word.lower() for word in words] if self.tokeniser.lowercase else words
        tokens: list[Sequence[str]] = [(word,) for word in cased]
        if not pretokenized:
            for place, split in enumerate(tokenise_words(words, self.tokeniser)):
                word = cased[place]
                ends_sentence = place == len(words) - 1 and word.endswith(".")
                is_whole = self.tokeniser.trust_vocabulary and word in known and word != EOS
                if ends_sentence or not is_whole:
                    tokens[place] = split or (UNK,)  # a word of invisible characters has none
        if self.tokeniser.subwords:
            return [
                [piece for each in word for piece in split_token(each, known)] for word in tokens
            ]
        return tokens


def unknown_tokens(vocabulary: Vocabulary, words: Sequence[Sequence[str]]) -> list[str]:
    return [
        token for word in words for token in word if token not in vocabulary.index or token == UNK
    ]
