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
from simreader.core.model_specs import CorpusPart, CorpusSpec, Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.augment import augment
from simreader.corpora.streams import (
    Stream,
    count_sentences,
    load_streams,
    save_streams,
    select_sentences,
    select_spans,
    sentence_lengths,
)
from simreader.corpora.subwords import WORD_START, learn_pieces, split_token
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import (
    UNTRAINED_UNK,
    Vocabulary,
    separate_entry,
    stored_tokeniser,
)

log = logging.getLogger(__name__)


class _LoadedText(Frozen):
    """A prepared text, with the part that it has in the corpus."""

    part: CorpusPart
    record: dict[str, Any]
    word_types: list[str]  # in the order of the text's own token numbers
    streams: dict[str, Stream]  # by split
    words_per_sentence: dict[str, NDArray[np.int64]]  # by split, counted before any subwords


def mix_corpus(spec: CorpusSpec) -> None:
    """Write a corpus's streams, its vocabulary and its record."""
    texts = [_load_text(part) for part in spec.parts]
    tokeniser = _shared_tokeniser(spec, texts)
    vocabulary = _build_vocabulary(spec, texts, tokeniser)
    for text in texts:
        _renumber_tokens(text, vocabulary, spec.subwords)

    seed = _training_seed(spec)
    training_samples = _draw_training_samples(spec, texts, seed)
    streams = {}
    for number, phase in enumerate(_arrange_phases(spec, training_samples, seed)):
        streams[f"train.{number}"] = phase
    streams |= _held_out_streams(spec, texts)
    counts = _count_by_language(texts, training_samples, len(vocabulary))

    is_unk_trained = any(vocabulary.unk in sample for sample in training_samples)
    if vocabulary.unk in streams["valid"] and not is_unk_trained:
        log.warning("The corpus %s %s", spec.folder.name, UNTRAINED_UNK)
    save_streams(spec.folder, streams)
    replace(vocabulary, counts=counts).save(spec.folder)
    _write_record(spec, texts, tokeniser, counts)


def _load_text(part: CorpusPart) -> _LoadedText:
    folder = Path(part.text)
    record = read_json(folder / "text.json")
    streams = load_streams(folder)
    return _LoadedText(
        part=part,
        record=record,
        word_types=Vocabulary.load(folder).words,
        streams=streams,
        words_per_sentence={split: _tokens_per_sentence(streams[split]) for split in streams},
    )


def _tokens_per_sentence(stream: Stream) -> NDArray[np.int64]:
    """Return each sentence's length, without its `<eos>`."""
    return sentence_lengths(stream) - 1


def _shared_tokeniser(spec: CorpusSpec, texts: list[_LoadedText]) -> Tokeniser:
    tokeniser = replace(Tokeniser(**texts[0].record["tokeniser"]), subwords=spec.subwords)
    if any(text.record["tokeniser"].get("turkish") for text in texts):
        return replace(tokeniser, turkish=True)
    return tokeniser


def _build_vocabulary(
    spec: CorpusSpec, texts: list[_LoadedText], tokeniser: Tokeniser
) -> Vocabulary:
    """Join the words that each text contributes, and those of an earlier stage."""
    words: set[str] = set()
    for text in texts:
        contributed = _contributed_words(text, tokeniser)
        if spec.separate:
            contributed = [separate_entry(word, text.part.language) for word in contributed]
        words.update(contributed)
    if spec.inherits:
        words.update(_inherited_words(Path(spec.inherits), tokeniser))
    return Vocabulary([EOS, UNK, *sorted(words - {EOS, UNK})], separate=spec.separate)


def _contributed_words(text: _LoadedText, tokeniser: Tokeniser) -> list[str]:
    """Return the commonest training words (ties go by spelling) or subwords, and the extra ones."""
    counts = np.bincount(text.streams["train"], minlength=len(text.word_types)).tolist()
    frequent = {
        word: count
        for word, count in zip(text.word_types, counts, strict=True)
        if word not in (EOS, UNK) and count >= text.part.min_count
    }
    ranked = sorted(frequent, key=lambda word: (-frequent[word], word))

    extra_tokens: list[str] = []
    for tokens in tokenise_words(" ".join(text.part.extra_words).split(), tokeniser):
        extra_tokens.extend(tokens)

    if tokeniser.subwords:
        pieces = learn_pieces([(word, frequent[word]) for word in ranked], text.part.vocabulary)
        return pieces + [WORD_START + token for token in extra_tokens]
    return ranked[: text.part.vocabulary] + extra_tokens


def _inherited_words(folder: Path, tokeniser: Tokeniser) -> list[str]:
    earlier = stored_tokeniser(folder)
    if replace(earlier, trust_vocabulary=False) != tokeniser:
        raise SimreaderError(
            f"A stage must agree on `lowercase` and `subwords` with the one that it comes `after`. "
            f"{folder} has lowercase: {earlier.lowercase} and subwords: {earlier.subwords}."
        )
    return Vocabulary.load(folder).words


def _renumber_tokens(text: _LoadedText, vocabulary: Vocabulary, has_subwords: bool) -> None:
    """Replace a text's streams by the same sentences in the corpus's token numbers.

    This works in place, so that a large text is not held twice.
    """
    vocabulary = vocabulary.in_language(text.part.language)
    if not has_subwords:
        new_numbers = vocabulary.encode(text.word_types)
        for split, stream in text.streams.items():
            text.streams[split] = new_numbers[stream]
        return
    pieces_by_type = [split_token(word, vocabulary.index) for word in text.word_types]
    piece_numbers = vocabulary.encode(piece for pieces in pieces_by_type for piece in pieces)
    piece_counts = np.array([len(pieces) for pieces in pieces_by_type])
    for split, stream in text.streams.items():
        text.streams[split] = select_spans(piece_numbers, piece_counts, stream)


def _training_seed(spec: CorpusSpec) -> int:
    if spec.draw == 1:
        return spec.seed
    # Their sum would not do, since two corpora that differ in `seed` would then share draws.
    return int(np.random.RandomState([spec.seed, 3, spec.draw]).randint(2**32))


def _draw_training_samples(spec: CorpusSpec, texts: list[_LoadedText], seed: int) -> list[Stream]:
    """Return the sentences that each text gives to training, with any augmented ones."""
    fraction = spec.fraction * _equalising_fraction(spec, texts)
    samples = _draw_samples(spec, texts, split="train", fraction=fraction, seed=seed)
    if not spec.augment:
        return samples
    augmented = []
    for sample in samples:
        copies = augment(sample, spec.augment, seed)
        augmented.append(_shuffle(np.concatenate([sample, copies]), seed))
    return augmented


def _equalising_fraction(spec: CorpusSpec, texts: list[_LoadedText]) -> float:
    """Return the part of its full size at which a corpus is no larger than its rivals."""

    def size_of(words_per_sentence: NDArray[np.int64]) -> int:
        if spec.unit == "sentences":
            return len(words_per_sentence)
        return int(words_per_sentence.sum())

    full_size = min(size_of(text.words_per_sentence["train"]) for text in texts)
    size = full_size
    for folder in spec.no_larger_than:
        rival = load_streams(Path(folder))["train"]
        size = min(size, size_of(_tokens_per_sentence(rival)))
    if size < full_size:
        log.info("It is cut from %d to %d %s, as its rivals have.", full_size, size, spec.unit)
    return size / full_size


def _sentence_sizes(text: _LoadedText, split: str, unit: str) -> NDArray[np.int64]:
    """Return what each sentence counts for, in the unit of the corpus's shares."""
    if unit == "sentences":
        return np.ones_like(text.words_per_sentence[split])
    if unit == "words":
        return text.words_per_sentence[split]
    return _tokens_per_sentence(text.streams[split])


def _draw_samples(
    spec: CorpusSpec, texts: list[_LoadedText], *, split: str, fraction: float, seed: int
) -> list[Stream]:
    """Draw each text's share of one split at random. A smaller share is part of a larger one."""
    sizes_by_text = [_sentence_sizes(text, split, spec.unit) for text in texts]
    total = fraction * min(int(sizes.sum()) for sizes in sizes_by_text)
    if spec.size and split == "train":
        total = spec.size
    elif spec.size:
        # Validation need be no larger than a tenth of training.
        total = min(total, max(spec.size / 10, len(texts)))

    samples = []
    for text, sizes in zip(texts, sizes_by_text, strict=True):
        wanted = round(total * text.part.share)
        if wanted > sizes.sum():
            key = "size" if spec.size else "fraction"
            raise SimreaderError(
                f"The corpus {spec.label} needs {wanted} {spec.unit} of '{text.part.language}', "
                f"and the text's training part has {sizes.sum()}. Lower its `{key}`."
            )
        order = np.random.RandomState(seed).permutation(len(sizes))
        needed = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
        samples.append(select_sentences(text.streams[split], order[:needed]))
    return samples


def _arrange_phases(spec: CorpusSpec, samples: list[Stream], seed: int) -> list[Stream]:
    """Return the stretches of an epoch that are each cut into batches on their own."""
    if spec.presentation == "in_turn":
        return samples
    if spec.presentation == "overlapping":
        return _overlapping_phases(samples, seed)
    joined = np.concatenate(samples)
    if spec.presentation == "joined" or len(samples) == 1:
        return [joined]
    return [_shuffle(joined, seed)]


def _overlapping_phases(samples: list[Stream], seed: int) -> list[Stream]:
    """Return a phase for each text, in which the second half of the text before it is mixed."""
    phases = []
    carried_over = samples[0][:0]
    for sample in samples[:-1]:
        first_half, second_half = np.array_split(np.arange(count_sentences(sample)), 2)
        phases.append(np.concatenate([carried_over, select_sentences(sample, first_half)]))
        carried_over = select_sentences(sample, second_half)
    phases.append(np.concatenate([carried_over, samples[-1]]))
    return [_shuffle(phase, seed) for phase in phases]


def _shuffle(stream: Stream, seed: int) -> Stream:
    order = np.random.RandomState([seed, 1]).permutation(count_sentences(stream))
    return select_sentences(stream, order)


def _held_out_streams(spec: CorpusSpec, texts: list[_LoadedText]) -> dict[str, Stream]:
    """Return the mixed stream `valid`, and each language's whole `valid.…` and `test.…`."""
    parts: dict[str, list[Stream]] = defaultdict(list)
    # All draws are validated on the same sentences, so that their perplexities can be compared.
    parts["valid"] = _draw_samples(spec, texts, split="valid", fraction=1.0, seed=spec.seed)
    for text in texts:
        for split in ("valid", "test"):
            parts[f"{split}.{text.part.language}"].append(text.streams[split])
    return {name: np.concatenate(streams) for name, streams in parts.items()}


def _count_by_language(
    texts: list[_LoadedText], samples: list[Stream], vocabulary_size: int
) -> dict[str, list[int]]:
    """Return how often each entry of the vocabulary occurs in each language's training part."""
    totals: dict[str, NDArray[np.int64]] = {}
    for text, sample in zip(texts, samples, strict=True):
        language = text.part.language
        totals[language] = totals.get(language, 0) + np.bincount(sample, minlength=vocabulary_size)
    return {language: counts.tolist() for language, counts in totals.items()}


def _write_record(
    spec: CorpusSpec, texts: list[_LoadedText], tokeniser: Tokeniser, counts: dict[str, list[int]]
) -> None:
    sizes = {}
    for language, (eos_count, *word_counts) in counts.items():
        sizes[language] = {"sentences": eos_count, "tokens": sum(word_counts)}
    record = {
        "settings": hashed_fields(spec),
        "texts": [text.record["settings"] for text in texts],
        "tokeniser": vars(tokeniser),
        "notes": sorted({note for text in texts for note in text.record["notes"]}),
        "languages": sizes,
    }
    write_json(spec.folder / "corpus.json", record)
