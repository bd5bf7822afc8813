"""Has a model read a sheet's items, and gives the sheet back with the scores beside it."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError, progress, suggestion
from simreader.materials.align import align
from simreader.models.huggingface.network import HuggingFaceNetwork
from simreader.models.store import Model
from simreader.scoring.adaptation import AdaptiveReader
from simreader.scoring.adapted_model import adapted_model
from simreader.scoring.cloze import cloze_for, why_no_cloze
from simreader.scoring.gaps import Gap, Standing
from simreader.scoring.measures import ALL_MEASURES, MASKED_MEASURES, MEASURES, needs_entropy
from simreader.scoring.words import Sentence, predict_words, word_table
from simreader.sheets import word_norms
from simreader.sheets.columns import beside, beside_repeated
from simreader.sheets.items import Item, note_items_without_target
from simreader.sheets.sheet import Sheet

_CLOZE = ("probability", "rank")
_NORMS = ("length", "frequency")
_COUNTS = ("position", "unknown", "unknown_before", "rank", "length")

log = logging.getLogger(__name__)


class Scoring(Frozen):
    """A `Scoring` says how a sheet is read, and which columns it gains."""

    by_word: bool = False  # whether to give a row for each word, even if there are targets
    measures: tuple[str, ...] = ()  # If there are none, all that suit the sheet and the model.
    frequency: str | Path | None = None  # a language of wordfreq, or a table of norms
    pretokenized: bool = False
    rate: float = 0.0  # at which the model learns from each sentence after scoring it
    carry_gradients: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.rate < math.inf:
            raise SimreaderError(f"The learning rate should be 0 or more, not {self.rate}.")
        known = [*ALL_MEASURES, *_CLOZE, *_NORMS]
        if unknown := [name for name in self.measures if name not in known]:
            raise SimreaderError(
                f"No measure is called '{unknown[0]}'. {suggestion(unknown[0], known)}"
            )


def score_sheet(
    model: Model, sheet: Sheet, table: pd.DataFrame, items: list[Item], scoring: Scoring
) -> pd.DataFrame:
    """Return `table`, which has the sheet's rows, with scores for each target or for each word."""
    if any(item.sentence.regions for item in items) and not scoring.by_word:
        note_items_without_target(sheet, items, outcome="their scores are empty")
        return beside(table, _score_targets(model, items, scoring, row_count=len(table)))
    if sheet.is_plain:
        table = pd.DataFrame({"sentence": np.arange(1, len(table) + 1)})
    rows = [item.row for item in items for _ in item.sentence.shown]
    return beside_repeated(table, rows, _score_each_word(model, items, scoring, sheet.is_plain))


def adapt_to(model: Model, items: list[Item], scoring: Scoring) -> Model:
    """Return a copy of a model that has learnt from these items in order, and learns no more."""
    if not any(item.sentence.words for item in items):
        raise SimreaderError("There are no sentences to adapt to.")
    sentences = [_align_shown(model, item, scoring) for item in items if item.sentence.words]
    with progress.showing("Adapting", total=len(sentences), unit="sentences"):
        counted = progress.counting(sentences)
        return adapted_model(model, counted, scoring.rate, scoring.carry_gradients)


def align_marked(model: Model, item: Item, pretokenized: bool) -> tuple[Sentence, list[Gap]]:
    """Split an item into a model's tokens after its context, and return its targets' gaps too."""
    marked = item.sentence
    sentence = align(model, marked.words, pretokenized, spaced=marked.spaced, context=item.context)
    offset = len(sentence.words) - len(marked.words)
    regions = [slice(offset + region.start, offset + region.stop) for region in marked.regions]
    return sentence, [Gap(sentence=sentence, words=region) for region in regions]


def _align_shown(model: Model, item: Item, scoring: Scoring) -> Sentence:
    """Split an item into a model's tokens as if it had no brackets."""
    return align(model, item.sentence.shown, scoring.pretokenized, context=item.context)


def _choose_measures(model: Model, scoring: Scoring, others: Sequence[str]) -> list[str]:
    """Return the measures that were asked for, or else the model's own and these others."""
    of_model = list(MASKED_MEASURES if model.is_masked else MEASURES)
    if not scoring.measures:
        return [*of_model, *others]
    for name in scoring.measures:
        if name not in (*of_model, *_CLOZE, *_NORMS):
            raise SimreaderError(f"This model gives no `{name}`. It gives: {', '.join(of_model)}.")
    return list(dict.fromkeys(scoring.measures))


def _read(
    model: Model, sentences: list[Sentence], measures: list[str], scoring: Scoring
) -> pd.DataFrame:
    """Return the table of all the sentences' words, those of their contexts too."""
    entropy = needs_entropy(name for name in measures if name in MEASURES)
    with progress.showing("Scoring", total=len(sentences), unit="sentences"):
        if scoring.rate == 0:
            predictions = predict_words(model, sentences, entropy, with_end=False)
        else:
            reader = AdaptiveReader(model, scoring.rate, scoring.carry_gradients)
            tokens = [sentence.encode(model.vocabulary) for sentence in sentences]
            predictions = reader.read(progress.counting(tokens), entropy)
    return word_table(model.vocabulary, sentences, predictions, masked=model.is_masked)


def _score_each_word(
    model: Model, items: list[Item], scoring: Scoring, is_plain: bool
) -> pd.DataFrame:
    """Return a row for each word as a reader sees it, but for those of contexts."""
    has_norms = not is_plain or scoring.frequency is not None
    measures = _choose_measures(model, scoring, others=_NORMS if has_norms else ())
    if cloze := [name for name in measures if name in _CLOZE]:
        raise SimreaderError(f"`{cloze[0]}` is given for targets, and not for each word.")
    sentences = [_align_shown(model, item, scoring) for item in items]
    words = _read(model, sentences, measures, scoring)
    lengths = [len(sentence.words) for sentence in sentences]
    context_lengths = np.subtract(lengths, [len(item.sentence.shown) for item in items])
    words["position"] -= np.repeat(context_lengths, lengths).astype(int)
    words = words[words["position"] > 0].reset_index(drop=True)

    identity = ["position", "word", "unknown"]
    if any(item.sentence.regions for item in items):
        words["region"] = pd.array([n for item in items for n in _region_numbers(item)], "Int64")
        identity.insert(2, "region")
    if any(item.source for item in items):
        words["column"] = [item.source for item in items for _ in item.sentence.shown]
        identity.insert(0, "column")
    _add_norms(words, [[word] for word in words["word"]], items, measures, scoring)
    return words[[*identity, *measures]]


def _region_numbers(item: Item) -> list[int | None]:
    """Return for each shown word the number of the brackets that it is in, if it is in any."""
    numbers: list[int | None] = [None] * len(item.sentence.shown)
    for number, positions in enumerate(item.sentence.region_positions, 1):
        for position in positions:
            numbers[position - 1] = number
    return numbers


def _score_targets(
    model: Model, items: list[Item], scoring: Scoring, row_count: int
) -> pd.DataFrame:
    """Return a row for each of the sheet's, with a set of columns for each of its targets."""
    if not scoring.rate:
        # A model that learns must read the fillers too.
        items = [item for item in items if item.sentence.regions]
    aligned = [align_marked(model, item, scoring.pretokenized) for item in items]
    gaps = [gap for _, item_gaps in aligned for gap in item_gaps]
    measures = _choose_measures(model, scoring, others=[*_CLOZE, *_NORMS])
    if set(_CLOZE) & set(measures):
        measures = _without_impossible_cloze(model, gaps, measures, scoring)

    words = _read(model, [sentence for sentence, _ in aligned], measures, scoring)
    targets = pd.DataFrame(_target_rows(items, aligned, words, measures))
    _add_norms(targets, [text.split() for text in targets["word"]], items, measures, scoring)
    if set(_CLOZE) & set(measures):
        targets[list(_CLOZE)] = _standings(model, gaps)
    identity = ["word", "position", "unknown"]
    if not isinstance(model.network, HuggingFaceNetwork):
        identity.append("unknown_before")
    return _side_by_side(targets, [*identity, *measures], row_count)


def _without_impossible_cloze(
    model: Model, gaps: list[Gap], measures: list[str], scoring: Scoring
) -> list[str]:
    """Leave out probability and rank if the model has none, or refuse if they were asked for."""
    reason = "the model changes as it reads" if scoring.rate else why_no_cloze(model, gaps)
    if reason is None:
        return measures
    if scoring.measures:
        raise SimreaderError(f"There is no probability or rank, since {reason}.")
    log.warning("There is no probability or rank, since %s.", reason)
    return [name for name in measures if name not in _CLOZE]


def _target_rows(
    items: list[Item],
    aligned: list[tuple[Sentence, list[Gap]]],
    words: pd.DataFrame,
    measures: list[str],
) -> Iterator[dict[str, Any]]:
    """Yield a row for each target, with each measure summed over its words as in a contrast."""
    summed = {name: words[name].to_numpy() for name in measures if name in words}
    unknown = words["unknown"].to_numpy()
    starts = accumulate((len(sentence.words) for sentence, _ in aligned), initial=0)
    for item, (_, gaps), start in zip(items, aligned, starts, strict=False):
        marked = item.sentence
        for number, (region, gap) in enumerate(zip(marked.regions, gaps, strict=True), 1):
            rows = slice(start + gap.words.start, start + gap.words.stop)
            yield {
                "row": item.row,
                "source": item.source,
                "region": number,
                "word": " ".join(marked.words[region]),
                "position": marked.positions[region.start],
                "unknown": unknown[rows].max(),
                "unknown_before": unknown[start : rows.start].sum(),
                **{name: values[rows].sum() for name, values in summed.items()},
            }


def _standings(model: Model, gaps: list[Gap]) -> list[Standing]:
    cloze = cloze_for(model)
    standings = []
    with progress.showing("Ranking", total=len(gaps), unit="targets"):
        for gap in gaps:
            standings.append(cloze.standing(gap))
            progress.advance()
    return standings


def _add_norms(
    scores: pd.DataFrame,
    spans: list[list[str]],
    items: list[Item],
    measures: list[str],
    scoring: Scoring,
) -> None:
    """Add the length and the frequency of each row's words, if they are among the measures."""
    if "length" in measures:
        scores["length"] = [word_norms.length_of(span) for span in spans]
    if "frequency" in measures:
        all_words = [word for item in items for word in item.sentence.shown]
        source = word_norms.frequency_source(scoring.frequency, all_words)
        scores["frequency"] = word_norms.frequencies_of(source, spans)


def _side_by_side(targets: pd.DataFrame, columns: list[str], row_count: int) -> pd.DataFrame:
    """Put a row's targets beside each other. If it has several, the columns' names say which."""
    targets = targets.astype({name: "Int64" for name in _COUNTS if name in targets})
    has_several_regions = targets["region"].max() > 1
    parts = []
    for (source, region), part in targets.groupby(["source", "region"], sort=False):
        suffix = f"_{source}" if source else ""
        if has_several_regions:
            suffix += f"_{region}"
        parts.append(part.set_index("row")[columns].add_suffix(suffix).reindex(range(row_count)))
    return pd.concat(parts, axis=1)
