"""The job that works out the held-out ΔLogLik of each snapshot, against how much it had read."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import model_rows, write_effects
from simreader.figures.labels import language_name
from simreader.models.record import CorpusRecord, ModelRecord
from simreader.stats.pooling import mean_over_units

from ..column_names import is_adaptive, unit_key
from ..passages import read_words
from ..regression_rows import join_scores, unit_predictors, z_score
from .cross_validation import (
    INTERVAL_COLUMNS,
    delta_loglik_by_sentence,
    interval_values,
    per_1000_rows,
)
from .design import Formulas, comparison_cells, comparison_formulas
from .specs import OVERALL, ExposureEffects

type Row = tuple[object, ...]

_CURVE_KEY = ["label", "corpus", "architecture", "predictor"]


def gather(spec: ExposureEffects) -> None:
    """Write each label's curve of ΔLogLik, and how much it changed in the second half."""
    by = list(spec.comparison.by)
    points = []
    changes = []
    if tables := list(_cross_validate_snapshots(spec)):
        delta_logliks = pd.concat(tables, ignore_index=True)
        points = _curve_points(delta_logliks, by)
        changes = _changes_since_half(delta_logliks, by)
    curves = pd.DataFrame(
        points, columns=[*by, *_CURVE_KEY, "snapshot", "tokens", *INTERVAL_COLUMNS]
    )
    curves["of"] = language_name(spec.language) if spec.language else ""
    change = pd.DataFrame(changes, columns=[*by, "predictor", "label", *INTERVAL_COLUMNS])
    write_effects(spec, {"effects": curves, "change": change})


def columns(spec: ExposureEffects) -> Levels:
    """Return no columns to check formulas against, since nothing is fitted to these tables."""
    return {}


def _cross_validate_snapshots(spec: ExposureEffects) -> Iterator[pd.DataFrame]:
    """Yield the ΔLogLik by sentence of each model, snapshot and cell.

    The rows are those of the main comparison, with the snapshot's measures in the model's place.
    """
    data, _ = read_noted_table(spec.comparison.data, ["measure"])
    words = read_words(spec.materials.text, spec.materials.from_times)
    # The rows of unknown words have already been left out, if the study wants that.
    words = words.assign(unknown_to_any=False)
    formulas = _without_adaptive(comparison_formulas(spec.comparison))
    cells = list(comparison_cells(spec.comparison, data, formulas.baseline))
    key = unit_key(data)
    _, unit = key
    predictors = spec.regression.model_predictors

    for number, model in model_rows(spec).iterrows():
        scores, _ = read_noted_table(spec.scores[number])
        exposure = _exposure_of_snapshots(Path(spec.models[number].folder), scores, spec.language)
        model_columns = model[["label", "corpus", "architecture", "model", "seed"]]
        rows_of_cells = [cell.rows[cell.rows["model"] == model["model"]] for cell in cells]
        for snapshot, (tokens_read, snapshot_scores) in enumerate(scores.groupby("read"), 1):
            scored_words = join_scores(words, snapshot_scores, spec.regression.plain_measures)
            units = unit_predictors(scored_words, spec.regression, unit).set_index(key)
            for cell, rows in zip(cells, rows_of_cells, strict=True):
                rows = rows.drop(columns=predictors).join(units[predictors], on=key)
                rows, _ = z_score(rows, predictors)
                delta_logliks = delta_loglik_by_sentence(spec.comparison, rows, formulas)
                yield delta_logliks.assign(
                    **cell.levels, **model_columns, snapshot=snapshot, tokens=exposure[tokens_read]
                )


def _without_adaptive(formulas: Formulas) -> Formulas:
    """Leave out the adaptive candidates, since snapshots read with fixed weights."""
    candidates = {
        name: formula for name, formula in formulas.candidates.items() if not is_adaptive(name)
    }
    return replace(formulas, candidates=candidates)


def _exposure_of_snapshots(folder: Path, scores: pd.DataFrame, language: str | None) -> pd.Series:
    """Return the tokens of a language that each snapshot had read, by all that it had read."""
    corpus = ModelRecord.load(folder).corpus
    phases = scores.groupby("read")["phase"].first()  # These count from 1.
    if corpus is None:  # A Hugging Face model's languages are not known.
        return pd.Series(phases.index, index=phases.index)
    shares = _language_share_of_phases(corpus, language)[phases - 1]
    tokens_since_previous = np.diff(phases.index, prepend=0)
    return pd.Series(np.cumsum(tokens_since_previous * shares), index=phases.index)


def _language_share_of_phases(corpus: CorpusRecord, language: str | None) -> NDArray[np.float64]:
    """Return the share of the tokens in each phase of training that are in this language."""
    text_languages = corpus.part_languages
    token_counts = []
    for text_language in text_languages:
        # Each sentence ends in an `<eos>`. The record has sizes by language, so the texts of one
        # language are taken to be equally large.
        size = corpus.languages[text_language]
        token_counts.append((size.sentences + size.tokens) / text_languages.count(text_language))
    text_sizes = np.array(token_counts)
    text_shares = _text_shares_of_phases(corpus.presentation, len(text_languages))
    is_counted = [language in (None, text_language) for text_language in text_languages]
    return (text_shares * text_sizes) @ is_counted / (text_shares @ text_sizes)


def _text_shares_of_phases(presentation: str, text_count: int) -> NDArray[np.float64]:
    """Return how much of each text is read in each phase, with a row for each phase."""
    if presentation == "in_turn":
        return np.eye(text_count)
    if presentation == "overlapping":
        # Each text is spread over its own phase and the next, but the last has no next.
        shares = (np.eye(text_count) + np.eye(text_count, k=-1)) / 2
        shares[-1, -1] = 1
        return shares
    return np.ones((1, text_count))


def _curve_points(delta_logliks: pd.DataFrame, by: list[str]) -> list[Row]:
    """Return the exposure and the ΔLogLik of each snapshot, pooled over seeds."""
    points = []
    for levels, rows in delta_logliks.groupby([*by, *_CURVE_KEY, "snapshot"], sort=False):
        estimate = mean_over_units(per_1000_rows(rows, "sentence"))
        points.append((*levels, round(rows["tokens"].mean()), *interval_values(estimate)))
    return points


def _changes_since_half(delta_logliks: pd.DataFrame, by: list[str]) -> list[Row]:
    """Return the ΔLogLik at the end, less that of the snapshot nearest to half of the exposure."""
    exposure = delta_logliks.groupby(["model", "snapshot"])["tokens"].first()
    distance_from_half = (exposure / exposure.groupby("model").transform("max") - 0.5).abs()
    halfway_snapshots = distance_from_half.groupby("model").idxmin()
    last_snapshots = delta_logliks.groupby("model")["snapshot"].transform("max")
    delta_logliks = delta_logliks.assign(
        is_half=delta_logliks.set_index(["model", "snapshot"]).index.isin(halfway_snapshots),
        is_last=delta_logliks["snapshot"] == last_snapshots,
    )
    changes = []
    for levels, cell in delta_logliks.groupby([*by, "predictor"], sort=False):
        for label, rows in [(OVERALL, cell), *cell.groupby("label", sort=False)]:
            at_end = per_1000_rows(rows[rows["is_last"]], "sentence")
            at_half = per_1000_rows(rows[rows["is_half"]], "sentence")
            changes.append((*levels, label, *interval_values(mean_over_units(at_end - at_half))))
    return changes
