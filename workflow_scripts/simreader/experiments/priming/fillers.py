"""The fillers among which a model reads its primes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora import UNK
from simreader.corpora.sampling import random_passages
from simreader.corpora.streams import as_sentences, load_streams, select_sentences
from simreader.corpora.untokenise import untokenise
from simreader.corpora.vocabulary import Vocabulary

# Each call draws one sample of fillers with the generator that it is given.
type FillerSampler = Callable[[np.random.RandomState], list[str]]

# This many sentences of a large source are kept to draw from.
_MOST_RAW_SENTENCES = 100_000


def no_fillers(random: np.random.RandomState) -> list[str]:
    """Draw nothing, for an experiment whose primes are read on their own."""
    return []


def prepared_filler_sampler(folder: Path, count: int) -> FillerSampler:
    """Return a function that draws `count` sentences from the training part of a prepared text."""
    stream = load_streams(folder)["train"]
    words = Vocabulary.load(folder).words
    available = int((stream == 0).sum())  # Token 0 is the <eos> that ends each sentence.
    if available < count:
        raise SimreaderError(
            f"{folder} has {available} training sentences, and `filler_sentences` is {count}."
        )

    def draw(random: np.random.RandomState) -> list[str]:
        chosen = select_sentences(stream, random.permutation(available)[:count])
        return [" ".join(words[token] for token in sentence) for sentence in as_sentences(chosen)]

    return draw


def raw_filler_sampler(sources: Sequence[InputFile], count: int, seed: int) -> FillerSampler:
    """Return a function that draws sentences as they were written, for a Hugging Face model.

    Such a model would otherwise adapt to lower case, split clitics and `<unk>`.
    """
    sentences = _distinct_raw_sentences(sources, seed)
    if len(sentences) < count:
        raise SimreaderError(
            f"{sources[0].path} has {len(sentences)} sentences without {UNK}, and "
            f"`filler_sentences` is {count}."
        )

    def draw(random: np.random.RandomState) -> list[str]:
        return [sentences[index] for index in random.permutation(len(sentences))[:count]]

    return draw


def _distinct_raw_sentences(sources: Sequence[InputFile], seed: int) -> list[str]:
    """Return the sources' sentences, with punctuation and clitics joined if they come tokenised."""
    sentences = []
    for _, passage in random_passages(sources, _MOST_RAW_SENTENCES, seed):
        for written in passage.sentences:
            sentence = " ".join(written.split())
            if sentence and UNK not in sentence:
                sentences.append(untokenise(sentence))
    return list(dict.fromkeys(sentences))
