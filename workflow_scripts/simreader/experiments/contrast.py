"""The job that measures the surprisal of marked words, for some models."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.experiments.align import align, unknown_tokens
from simreader.experiments.stimuli import Marked, parse_marks, read_items
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import Model, load_model
from simreader.scoring.words import score_words
from simreader.study.experiment_specs import ContrastScores
from simreader.tables import write_table

_COLUMNS = ["model", "item", "condition", "region", "surprisal", "unknown_words"]


def score_items(spec: ContrastScores) -> None:
    items = read_items(spec.stimuli).cells
    marked = [parse_marks(sentence) for sentence in items["sentence"]]
    device = choose_device(spec.compute.device)
    rows = [
        (folder.name, item, condition, *measures)
        for folder in map(Path, spec.models)
        if not has_diverged(folder)
        for item, condition, measures in zip(
            items["item"],
            items["condition"],
            _measure(load_model(folder, device), marked),
            strict=True,
        )
    ]
    write_table(spec.table, pd.DataFrame(rows, columns=_COLUMNS), spec.notes)


def _measure(model: Model, marked: list[Marked]) -> Iterator[tuple[str, float, str]]:
    """The marked words, their summed surprisal, and the unknown tokens up to the last of them."""
    sentences = [align(model, each.words) for each in marked]
    scores = score_words(model, sentences, entropy=False).groupby("sentence")
    for each, sentence, (_, words) in zip(marked, sentences, scores, strict=True):
        end = len(each.measured) - each.measured[::-1].index(True)
        unknown = unknown_tokens(model, sentence.tokens[:end])
        region = words[each.measured]
        yield " ".join(region["word"]), region["surprisal"].sum(), " ".join(unknown)
