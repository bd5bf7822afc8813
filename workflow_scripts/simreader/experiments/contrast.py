"""The job that measures the surprisal of marked words, for some models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.align import align
from simreader.experiments.lexicon import unknown_tokens
from simreader.experiments.stimuli import parse_marks, read_items
from simreader.models.device import choose_device
from simreader.models.networks import Network
from simreader.models.record import has_diverged
from simreader.models.snapshots import replay
from simreader.models.store import Model, load_model
from simreader.scoring.words import score_words
from simreader.study.experiment_specs import SNAPSHOT_COLUMNS, ContrastScores, frequency_columns
from simreader.tables import write_table

_COLUMNS = ["model", "item", "condition", "region", "words", "surprisal", "unknown_words"]


def score_items(spec: ContrastScores) -> None:
    items, device = read_items(spec.stimuli).cells, choose_device(spec.compute.device)
    rows = []
    for folder in (Path(each) for each in spec.models if not has_diverged(each)):
        model = load_model(folder, device, spec.language)
        for moment in _moments(folder, model) if spec.snapshots else [()]:
            rows += [(folder.name, *row, *moment) for row in _measure(model, items, spec.counted)]
    columns = [*_COLUMNS, *frequency_columns(spec.counted), *SNAPSHOT_COLUMNS * spec.snapshots]
    write_table(spec.table, pd.DataFrame(rows, columns=columns), spec.notes)


def _moments(folder: Path, model: Model) -> Iterator[tuple[int, ...]]:
    assert isinstance(model.network, Network)
    return map(astuple, replay(folder, model.network))


def _measure(
    model: Model, items: pd.DataFrame, counted: Sequence[str]
) -> Iterator[tuple[object, ...]]:
    """For each region: its words, their summed surprisal, and the unknown tokens up to its end."""
    marked = [parse_marks(sentence) for sentence in items["sentence"]]
    contexts = items.get("context", [""] * len(items))
    sentences = [
        align(model, each.words, spaced=each.spaced, context=context)
        for each, context in zip(marked, contexts, strict=True)
    ]
    surprisals = iter(score_words(model, sentences, entropy=False)["surprisal"])
    for item, condition, each, sentence in zip(
        items["item"], items["condition"], marked, sentences, strict=True
    ):
        before = len(sentence.words) - len(each.words)
        bits = [next(surprisals) for _ in sentence.words][before:]
        for number, places in enumerate(each.regions, 1):
            unknown = unknown_tokens(model.vocabulary, sentence.tokens[: before + places.stop])
            yield (
                item,
                condition,
                number,
                " ".join(each.words[places]),
                sum(bits[places]),
                " ".join(unknown),
                *_frequencies(model.vocabulary, sentence.tokens[before:][places], counted),
            )


def _frequencies(
    vocabulary: Vocabulary, words: Sequence[Sequence[str]], languages: Sequence[str]
) -> list[float]:
    """log2 of one more than the training count, summed over tokens as surprisal is."""
    if not (languages and vocabulary.counts):
        return [math.nan for _ in frequency_columns(languages)]
    numbers = vocabulary.encode(token for word in words for token in word)
    counts = {language: [each[n] for n in numbers] for language, each in vocabulary.counts.items()}
    total = [sum(each) for each in zip(*counts.values(), strict=True)]
    wanted = [total, *(counts.get(language, []) for language in languages)]
    return [sum(math.log2(1 + count) for count in each) for each in wanted]
