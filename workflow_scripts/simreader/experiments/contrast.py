"""The job that measures the surprisal of marked words, for some models."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.experiments.align import align
from simreader.experiments.lexicon import unknown_tokens
from simreader.experiments.stimuli import parse_marks, read_items
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import Model, load_model
from simreader.scoring.words import score_words
from simreader.study.experiment_specs import ContrastScores
from simreader.tables import write_table

_COLUMNS = ["model", "item", "condition", "region", "words", "surprisal", "unknown_words"]


def score_items(spec: ContrastScores) -> None:
    items, device = read_items(spec.stimuli).cells, choose_device(spec.compute.device)
    rows = [
        (folder.name, *row)
        for folder in map(Path, spec.models)
        if not has_diverged(folder)
        for row in _measure(load_model(folder, device), items)
    ]
    write_table(spec.table, pd.DataFrame(rows, columns=_COLUMNS), spec.notes)


def _measure(model: Model, items: pd.DataFrame) -> Iterator[tuple[object, ...]]:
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
            )
