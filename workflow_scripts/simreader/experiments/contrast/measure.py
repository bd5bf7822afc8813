"""These jobs have models read a contrast's items, and measure the marked words."""

import math
from collections.abc import Sequence
from dataclasses import asdict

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
    """Yield a row for each item, condition and region, for a model or for each of its snapshots."""
    items = read_items(spec.stimuli).cells
    if not spec.snapshots:
        yield from _measure_items(spec, model, items)
        return
    # Each turn of this loop puts another snapshot's weights into the model.
    for snapshot in replay_snapshots(model):
        moment = asdict(snapshot)
        for row in _measure_items(spec, model, items):
            yield row | moment


def measure_baselines(spec: BaselineScores) -> None:
    """Write what a corpus's unigram and 5-gram models make of the items."""
    items = read_items(spec.stimuli).cells
    tables = []
    for order in BASELINE_ORDERS:
        rows = _measure_items(spec, ngram_model(spec.corpora, order, spec.language), items)
        tables.append(pd.DataFrame(rows).assign(baseline=f"{order}-gram"))
    write_table(spec.outputs[0], pd.concat(tables)[list(spec.columns)], spec.notes)


def _measure_items(spec: ContrastScores, model: Model, items: pd.DataFrame) -> Rows:
    """Score all sentences at once, each after its context, and yield a row for each region."""
    marked_sentences = [parse_marks(sentence) for sentence in items["sentence"]]
    contexts = items.get("context", [""] * len(items))
    sentences = [
        align(model, marked.words, spaced=marked.spaced, context=context)
        for marked, context in zip(marked_sentences, contexts, strict=True)
    ]
    measures = [model.surprisal_column, *spec.measures]
    scores = score_words(model, sentences, needs_entropy(measures))
    # A row for each word. The order in memory is fixed, since it decides how a sum is rounded.
    values = np.ascontiguousarray(scores[measures].to_numpy())

    first_row = 0
    for item, condition, marked, sentence in zip(
        items["item"], items["condition"], marked_sentences, sentences, strict=True
    ):
        rows = slice(first_row, first_row + len(sentence.words))
        first_row = rows.stop
        word_values = values[rows]
        # The model's sentence starts with the context's words, and the marked sentence does not.
        offset = len(sentence.words) - len(marked.words)
        spans = [range(offset + region.start, offset + region.stop) for region in marked.regions]
        # The report shows every word's surprisal, which the first region's row carries along.
        packed_words = "" if spec.snapshots else pack_words(scores.iloc[rows], spans)

        for number, region in enumerate(marked.regions, 1):
            unknown = unknown_tokens(model.vocabulary, sentence.tokens[: offset + region.stop])
            sums = word_values[offset:][region].sum(axis=0)
            tokens = sentence.tokens[offset:][region]
            yield {
                "item": item,
                "condition": condition,
                "region": number,
                "words": " ".join(marked.words[region]),
                "unknown_words": " ".join(unknown),
                "each_word": packed_words if number == 1 else "",
                **dict(zip(measures, sums, strict=True)),
                **_log_frequencies(model.vocabulary, tokens, spec.counted),
            }


def _log_frequencies(
    vocabulary: Vocabulary, tokens_by_word: Sequence[Sequence[str]], languages: Sequence[str]
) -> dict[str, float]:
    """Return some words' frequency in all training text and in each language, by its column."""
    columns = frequency_columns(languages)
    if not languages or not vocabulary.counts:
        return dict.fromkeys(columns, math.nan)
    token_ids = vocabulary.encode(token for tokens in tokens_by_word for token in tokens)
    counts_by_language = {}
    for language, counts in vocabulary.counts.items():
        counts_by_language[language] = [counts[token_id] for token_id in token_ids]
    totals = [sum(counts) for counts in zip(*counts_by_language.values(), strict=True)]

    frequencies = [_summed_log_counts(totals)]
    for language in languages:
        frequencies.append(_summed_log_counts(counts_by_language.get(language, [])))
    return dict(zip(columns, frequencies, strict=True))


def _summed_log_counts(counts: Sequence[int]) -> float:
    """Return log2 of one more than each token's count, summed over tokens as surprisal is."""
    return sum(math.log2(1 + count) for count in counts)
