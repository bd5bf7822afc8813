"""The job that measures the surprisal of marked words, for some models."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.core.tables import write_table
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.base.competence.baselines import ngram_model
from simreader.experiments.base.item_words import pack_words
from simreader.experiments.measuring import Model, Rows, align, score_words, unknown_tokens
from simreader.materials.stimuli import parse_marks, read_items
from simreader.models.snapshots import replay_snapshots
from simreader.scoring.measures import needs_entropy

from .specs import BASELINE_ORDERS, BaselineScores, ContrastScores, frequency_columns


def measure(spec: ContrastScores, model: Model) -> Rows:
    items = read_items(spec.stimuli).cells
    for moment in map(vars, replay_snapshots(model)) if spec.snapshots else [{}]:
        yield from (row | moment for row in _regions(spec, model, items))


def measure_baselines(spec: BaselineScores) -> None:
    """Write what a corpus's unigram and 5-gram models make of the items."""
    items, tables = read_items(spec.stimuli).cells, []
    for order in BASELINE_ORDERS:
        rows = _regions(spec, ngram_model(spec.corpora, order, spec.language), items)
        tables.append(pd.DataFrame(rows).assign(baseline=f"{order}-gram"))
    write_table(spec.outputs[0], pd.concat(tables)[list(spec.columns)], spec.notes)


def _regions(spec: ContrastScores, model: Model, items: pd.DataFrame) -> Rows:
    """For each region: its words, their summed measures, and the unknown tokens up to its end."""
    marked = [parse_marks(sentence) for sentence in items["sentence"]]
    contexts = items.get("context", [""] * len(items))
    sentences = [
        align(model, each.words, spaced=each.spaced, context=context)
        for each, context in zip(marked, contexts, strict=True)
    ]
    names, counted = ["surprisal", *spec.measures], spec.counted
    scores = score_words(model, sentences, needs_entropy(names))
    values = iter(scores[names].to_numpy())
    tables = (words for _, words in scores.groupby("sentence"))
    for item, condition, each, sentence in zip(
        items["item"], items["condition"], marked, sentences, strict=True
    ):
        before = len(sentence.words) - len(each.words)
        bits = [next(values) for _ in sentence.words][before:]
        regions = [range(before + r.start, before + r.stop) for r in each.regions]
        packed = "" if spec.snapshots else pack_words(next(tables), regions)
        for number, places in enumerate(each.regions, 1):
            unknown = unknown_tokens(model.vocabulary, sentence.tokens[: before + places.stop])
            row = {"item": item, "condition": condition, "region": number}
            row |= {"words": " ".join(each.words[places]), "unknown_words": " ".join(unknown)}
            row["each_word"] = packed if number == 1 else ""
            counts = _frequencies(model.vocabulary, sentence.tokens[before:][places], counted)
            row |= zip(names, np.sum(bits[places], axis=0), strict=True)
            yield row | dict(zip(frequency_columns(counted), counts, strict=True))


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
