"""Splits typed sentences into a model's tokens, keeping track of the word that each came from."""

from collections.abc import Sequence
from itertools import chain, islice

from simreader.corpora import EOS
from simreader.corpora.tokenise import split_sentences
from simreader.corpora.untokenise import spaces_before, spellings
from simreader.materials.lexicon import Lexicon
from simreader.models.huggingface.network import HuggingFaceNetwork
from simreader.models.store import Model
from simreader.scoring.words import Sentence


def align(
    model: Model,
    words: list[str],
    pretokenized: bool = False,
    spaced: Sequence[bool] | None = None,
    context: str = "",
) -> Sentence:
    """Return a sentence's words with each one's tokens.

    `spaced` says which words were typed with a space before them: by default all. A context is
    read first, and its words come first in the result. A Hugging Face model reads tokenised
    text as people would have written it.
    """
    if isinstance(model.network, HuggingFaceNetwork):
        all_words = context.split() + words
        has_space = spaces_before(all_words)
        # The sentence's first word is always apart from the context.
        for index, was_typed in enumerate((spaced or ())[1:], len(context.split()) + 1):
            has_space[index] = has_space[index] and was_typed
        return Sentence(all_words, model.network.tokens_of(spellings(all_words), has_space))

    lexicon = Lexicon(model.vocabulary, model.tokeniser)
    context_words: list[str] = []
    context_tokens: list[Sequence[str]] = []
    for sentence in split_sentences(context):
        context_words += sentence.split()
        context_tokens += lexicon.tokens_of(sentence.split(), pretokenized)
        # In training too, an <eos> stands between sentences.
        context_tokens[-1] = [*context_tokens[-1], EOS]
    return Sentence(context_words + words, context_tokens + lexicon.tokens_of(words, pretokenized))


def align_passage(model: Model, sentences: Sequence[list[str]]) -> Sentence:
    """Align sentences in a row, with an empty word between them for our models' `<eos>`."""
    if isinstance(model.network, HuggingFaceNetwork):
        # Its tokeniser must see the passage whole, since a word's tokens depend on what precedes.
        aligned = [align(model, [word for sentence in sentences for word in sentence])]
        boundary = []
    else:
        aligned = [align(model, sentence) for sentence in sentences]
        boundary = [EOS]
    remaining_tokens = chain.from_iterable(part.tokens for part in aligned)
    words: list[str] = []
    tokens: list[Sequence[str]] = []
    for number, sentence in enumerate(sentences):
        if number > 0:
            words.append("")
            tokens.append(boundary)
        words += sentence
        tokens += islice(remaining_tokens, len(sentence))
    return Sentence(words, tokens)
