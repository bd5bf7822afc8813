"""Mixes prepared texts into the corpus that models are trained on."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simreader.core import Frozen, SimreaderError, read_json, write_json
from simreader.core.hashing import hashed_fields
from simreader.core.model_specs import Corpus, CorpusPart, Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora import streams as stored
from simreader.corpora.augment import augment
from simreader.corpora.streams import Stream, gather, select, sentence_lengths
from simreader.corpora.subwords import WORD_START, learn_pieces, split_token
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import UNTRAINED_UNK, Vocabulary, entry, stored_tokeniser

log = logging.getLogger(__name__)


class _Text(Frozen):
    part: CorpusPart
    record: dict[str, Any]
    types: list[str]
    streams: dict[str, Stream]
    words: dict[str, Any]  # in each sentence of each split, before subwords


def mix_corpus(spec: Corpus) -> None:
    texts = [_load(part) for part in spec.parts]
    tokeniser = Tokeniser(**texts[0].record["tokeniser"] | {"subwords": spec.subwords})
    if any(text.record["tokeniser"].get("turkish") for text in texts):
        tokeniser = replace(tokeniser, turkish=True)
    known = {
        entry(word, text.part.language) if spec.separate else word
        for text in texts
        for word in _known_words(text, tokeniser)
    }
    known |= set(_inherited(Path(spec.inherits), tokeniser)) if spec.inherits else set()
    vocabulary = Vocabulary([EOS, UNK, *sorted(known - {EOS, UNK})], separate=spec.separate)
    for text in texts:
        own = vocabulary.in_language(text.part.language)
        tokens = [split_token(each, own.index) if spec.subwords else [each] for each in text.types]
        numbers = own.encode(token for each in tokens for token in each)
        lengths = np.array([len(each) for each in tokens])
        for split, stream in text.streams.items():
            text.streams[split] = (
                gather(numbers, lengths, stream) if spec.subwords else numbers[stream]
            )

    seed = _training_seed(spec)
    train = _draw(spec, texts, "train", spec.fraction * _equalising_fraction(spec, texts), seed)
    if spec.augment:
        extended = [np.r_[each, augment(each, spec.augment, seed)] for each in train]
        train = [_shuffled(each, seed) for each in extended]
    streams = {f"train.{number}": phase for number, phase in enumerate(_phases(spec, train, seed))}
    # All draws are validated on the same sentences, so that their perplexities can be compared.
    streams["valid"] = np.concatenate(_draw(spec, texts, "valid", 1.0, spec.seed))
    by_language: dict[str, list[Stream]] = defaultdict(list)
    counts: dict[str, Any] = defaultdict(int)
    for text, taken in zip(texts, train, strict=True):
        counts[text.part.language] += np.bincount(taken, minlength=len(vocabulary))
        for split in ("valid", "test"):
            by_language[f"{split}.{text.part.language}"].append(text.streams[split])
    streams |= {name: np.concatenate(each) for name, each in by_language.items()}

    if vocabulary.unk in streams["valid"] and not any(vocabulary.unk in each for each in train):
        log.warning("The corpus %s %s", spec.folder.name, UNTRAINED_UNK)
    stored.save_streams(spec.folder, streams)
    counted = {language: each.tolist() for language, each in counts.items()}
    replace(vocabulary, counts=counted).save(spec.folder)
    sizes = {
        k: {"sentences": int(each[0]), "tokens": int(each[1:].sum())} for k, each in counts.items()
    }
    record = {"settings": hashed_fields(spec), "texts": [each.record["settings"] for each in texts]}
    notes = sorted({note for text in texts for note in text.record["notes"]})
    record |= {"tokeniser": vars(tokeniser), "notes": notes, "languages": sizes}
    write_json(spec.folder / "corpus.json", record)


def _equalising_fraction(spec: Corpus, texts: list[_Text]) -> float:
    """Return the part of its full size at which a corpus is no larger than its rivals."""

    def size(words: NDArray[np.int64]) -> int:
        return len(words) if spec.unit == "sentences" else int(words.sum())

    own = min(size(text.words["train"]) for text in texts)
    rivals = (stored.load_streams(Path(folder))["train"] for folder in spec.no_larger_than)
    smallest = min([own, *(size(sentence_lengths(stream) - 1) for stream in rivals)])
    if smallest < own:
        log.info("It is cut from %d to %d %s, as its rivals have.", own, smallest, spec.unit)
    return smallest / own


def _training_seed(spec: Corpus) -> int:
    if spec.draw == 1:
        return spec.seed
    # Not their sum, under which two corpora that differ in `seed` would share draws.
    return int(np.random.RandomState([spec.seed, 3, spec.draw]).randint(2**32))


def _load(part: CorpusPart) -> _Text:
    folder = Path(part.text)
    record = read_json(folder / "text.json")
    streams = stored.load_streams(folder)
    words = {split: sentence_lengths(stream) - 1 for split, stream in streams.items()}
    return _Text(part, record, Vocabulary.load(folder).words, streams, words)


def _known_words(text: _Text, tokeniser: Tokeniser) -> list[str]:
    """The commonest training words (ties go by spelling) or subwords, and the extra words."""
    counts = np.bincount(text.streams["train"], minlength=len(text.types)).tolist()
    counted = zip(text.types[2:], counts[2:], strict=True)
    ranked = sorted((-n, word) for word, n in counted if n >= text.part.min_count)
    words = " ".join(text.part.extra_words).split()
    extra = [token for each in tokenise_words(words, tokeniser) for token in each]
    if tokeniser.subwords:
        pieces = learn_pieces(((word, -n) for n, word in ranked), text.part.vocabulary)
        return pieces + [WORD_START + token for token in extra]
    return [word for _, word in ranked[: text.part.vocabulary]] + extra


def _inherited(folder: Path, tokeniser: Tokeniser) -> list[str]:
    earlier = stored_tokeniser(folder)
    if replace(earlier, trust_vocabulary=False) != tokeniser:
        raise SimreaderError(
            f"A stage must agree on `lowercase` and `subwords` with the one that it comes `after`. "
            f"{folder} has lowercase: {earlier.lowercase} and subwords: {earlier.subwords}."
        )
    return Vocabulary.load(folder).words


def _draw(spec: Corpus, texts: list[_Text], split: str, fraction: float, seed: int) -> list[Stream]:
    """Each text's share of one split, as a random sample. A smaller share is part of a larger."""
    sizes = [sentence_lengths(text.streams[split]) - 1 for text in texts]
    if spec.unit == "sentences":
        sizes = [np.ones_like(each) for each in sizes]
    elif spec.unit == "words":
        sizes = [text.words[split] for text in texts]
    total = fraction * min(int(each.sum()) for each in sizes)
    if spec.size:  # validation need be no larger than a tenth of it
        total = spec.size if split == "train" else min(total, max(spec.size / 10, len(texts)))
    drawn = []
    for text, size in zip(texts, sizes, strict=True):
        wanted = round(total * text.part.share)
        if wanted > size.sum():
            raise SimreaderError(
                f"The corpus {spec.label} needs {wanted} {spec.unit} of '{text.part.language}', "
                f"and the text's training part has {size.sum()}. Lower its "
                f"`{'size' if spec.size else 'fraction'}`."
            )
        order = np.random.RandomState(seed).permutation(len(size))
        enough = np.searchsorted(np.cumsum(size[order]), wanted) + 1
        drawn.append(select(text.streams[split], order[:enough]))
    return drawn


def _phases(spec: Corpus, train: list[Stream], seed: int) -> list[Stream]:
    """The stretches of an epoch that are each cut into batches on their own."""
    if spec.presentation == "in_turn":
        return train
    if spec.presentation == "overlapping":
        phases, kept = [], train[0][:0]
        for stream in train[:-1]:
            first, rest = np.array_split(np.arange((stream == 0).sum()), 2)
            phases.append(_shuffled(np.r_[kept, select(stream, first)], seed))
            kept = select(stream, rest)
        return [*phases, _shuffled(np.r_[kept, train[-1]], seed)]
    joined = np.concatenate(train)
    if spec.presentation == "joined" or len(train) == 1:
        return [joined]
    return [_shuffled(joined, seed)]


def _shuffled(stream: Stream, seed: int) -> Stream:
    return select(stream, np.random.RandomState([seed, 1]).permutation(int((stream == 0).sum())))
