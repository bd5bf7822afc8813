"""Splits typed sentences into a model's tokens, keeping track of the word that each came from."""

from collections.abc import Sequence

from simreader.corpora.special import EOS, UNK
from simreader.corpora.tokenise import tokenise_words
from simreader.models.store import Model
from simreader.scoring.words import Sentence


def align(model: Model, words: list[str], pretokenized: bool = False) -> Sentence:
    cased = [word.lower() for word in words] if model.tokeniser.lowercase else words
    if pretokenized:
        return Sentence(words, [(word,) for word in cased])
    # A word of invisible characters has no tokens, and still needs its row.
    tokens = [each or (UNK,) for each in tokenise_words(words, model.tokeniser)]
    if model.tokeniser.trust_vocabulary:
        for place, word in enumerate(cased):
            ends_sentence = place == len(words) - 1 and word.endswith(".")
            if word in model.vocabulary.index and word != EOS and not ends_sentence:
                tokens[place] = (word,)
    return Sentence(words, tokens)


def unknown_tokens(model: Model, words: Sequence[Sequence[str]]) -> list[str]:
    known = model.vocabulary.index
    return [token for word in words for token in word if token not in known or token == UNK]
