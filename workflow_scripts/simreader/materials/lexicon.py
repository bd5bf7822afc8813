"""What one of our models makes of typed words. This needs its vocabulary, and not its weights."""

from collections.abc import Sequence

from simreader.core import Frozen
from simreader.core.model_specs import Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.subwords import split_token
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import Vocabulary


class Lexicon(Frozen):
    vocabulary: Vocabulary
    tokeniser: Tokeniser

    def tokens_of(self, words: list[str], pretokenized: bool = False) -> list[Sequence[str]]:
        """At least one token for each word of a sentence."""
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
