"""Splits typed sentences into a model's tokens, keeping track of the word that each came from."""

from collections.abc import Sequence
from itertools import islice

from simreader.corpora import EOS
from simreader.corpora.tokenise import split_sentences
from simreader.materials.lexicon import Lexicon
from simreader.models.huggingface.model import Pretrained
from simreader.models.store import Model
from simreader.scoring.words import Sentence


def align(
    model: Model,
    words: list[str],
    pretokenized: bool = False,
    spaced: Sequence[bool] | None = None,
    context: str = "",
) -> Sentence:
    """`spaced` says which words were typed with a space before them: by default all.

    A context is read first, and its words come first in the result.
    """
    if isinstance(model.network, Pretrained):
        gaps = [True] * len(context.split()) + [True, *spaced[1:]] if spaced else None
        words = context.split() + words
        return Sentence(words, model.network.tokens_of(words, gaps or [True] * len(words)))
    lexicon, tokens = Lexicon(model.vocabulary, model.tokeniser), []
    earlier = [sentence.split() for sentence in split_sentences(context)]
    for sentence in earlier:
        *first, last = lexicon.tokens_of(sentence, pretokenized)
        tokens += [*first, [*last, EOS]]  # as between sentences in training
    before = [word for sentence in earlier for word in sentence]
    return Sentence(before + words, tokens + lexicon.tokens_of(words, pretokenized))


def align_passage(model: Model, sentences: Sequence[list[str]]) -> Sentence:
    """Sentences in a row. An empty word between them holds the `<eos>` that our models expect."""
    is_pretrained = isinstance(model.network, Pretrained)
    if is_pretrained:
        found = iter(align(model, [word for each in sentences for word in each]).tokens)
    else:
        found = (word for each in sentences for word in align(model, each).tokens)
    words, tokens = [], []
    for sentence in sentences:
        words += [*sentence, ""]
        tokens += [*islice(found, len(sentence)), [] if is_pretrained else [EOS]]
    return Sentence(words[:-1], tokens[:-1])
