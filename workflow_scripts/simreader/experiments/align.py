"""Splits typed sentences into a model's tokens, keeping track of the word that each came from."""

from simreader.corpora.special import UNK
from simreader.corpora.tokenise import tokenise_words
from simreader.models.store import Model
from simreader.scoring.words import Sentence


def align(model: Model, words: list[str], pretokenized: bool = False) -> Sentence:
    if pretokenized:
        return Sentence(words, [[w.lower() if model.tokeniser.lowercase else w] for w in words])
    # A word of invisible characters has no tokens, and still needs its row.
    return Sentence(words, [each or (UNK,) for each in tokenise_words(words, model.tokeniser)])
