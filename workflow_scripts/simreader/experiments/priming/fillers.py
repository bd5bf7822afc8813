"""Draws the fillers among which a model reads its primes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from simreader.core import SimreaderError
from simreader.corpora import UNK
from simreader.corpora.sampling import random_passages
from simreader.corpora.streams import as_sentences, load_streams, select_sentences
from simreader.corpora.tokenise import detokenise
from simreader.corpora.vocabulary import Vocabulary

from .plan import PrimingScores

type Draw = Callable[[np.random.RandomState], list[str]]

_RAW_SENTENCES = 100_000  # that are kept of a large source, to draw from


def prepared_fillers(spec: PrimingScores) -> Draw:
    """Return a function that draws sentences from the training part of a prepared text."""
    folder, wanted = Path(spec.fillers), spec.sizes[1]
    stream, words = load_streams(folder)["train"], Vocabulary.load(folder).words
    if (count := int((stream == 0).sum())) < wanted:
        raise SimreaderError(
            f"{folder} has {count} training sentences, and `filler_sentences` is {wanted}."
        )

    def draw(random: np.random.RandomState) -> list[str]:
        chosen = as_sentences(select_sentences(stream, random.permutation(count)[:wanted]))
        return [" ".join(words[token] for token in sentence) for sentence in chosen]

    return draw


def raw_fillers(spec: PrimingScores) -> Draw:
    """Return a function that draws sentences as they were written, for a Hugging Face model.

    It would otherwise adapt to lower case, split clitics and `<unk>`. A source that comes
    tokenised has its punctuation and clitics joined again.
    """
    passages = random_passages(spec.raw_fillers, _RAW_SENTENCES, spec.seed)
    written = (" ".join(text.split()) for _, passage in passages for text in passage.sentences)
    usable = (text for text in written if text and UNK not in text)
    sentences, wanted = (
        list(dict.fromkeys(map(detokenise, usable))),
        spec.sizes[1],
    )
    if len(sentences) < wanted:
        raise SimreaderError(
            f"{spec.raw_fillers[0].path} has {len(sentences)} sentences without {UNK}, and "
            f"`filler_sentences` is {wanted}."
        )

    def draw(random: np.random.RandomState) -> list[str]:
        return [sentences[place] for place in random.permutation(len(sentences))[:wanted]]

    return draw
