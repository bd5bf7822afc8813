"""The job that fits reading time as a smooth function of surprisal, with mgcv."""

import logging
import re
from typing import Any

import pandas as pd

from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import MODEL_COLUMNS
from simreader.figures.units import response_unit
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.groups import cell_numbers, select_rows, with_available_response
from simreader.stats.lme4 import design_matrix, fit_smooth, fixed_terms

from .column_names import is_adaptive, unit_key
from .specs import Smooth

_SUMMARY_COLUMNS = ["label", "n", "edf", "p", "p_nonlinear", "converged", "controls", "message"]
_CURVE_COLUMNS = ["label", "surprisal", "estimate", "ci_low", "ci_high", "unit"]
_GROUPING = re.compile(r"\|\s*([^|()]+)\)")  # what follows the bar of a random effect

log = logging.getLogger(__name__)


def fit_smooths(spec: Smooth) -> None:
    """Fit a smooth for each label, measure and group, and write their tests and their curves."""
    data, notes = read_noted_table(spec.data, ["measure"])
    scales, _ = read_noted_table(spec.scales)
    controls = _control_formula(spec.formula)
    by = [*spec.by, "label"]
    needed_columns = {*by, *dict(spec.where), *Formula(controls).columns}

    summaries = []
    curves = []
    # If a column is missing, the main fit says which, and these tables stay empty.
    if needed_columns <= set(data):
        for levels, rows in select_rows(data, spec.where).groupby(by, sort=False):
            labels = dict(zip(by, levels, strict=True))
            summary, curve = _fit_one_smooth(spec, rows, controls, scales)
            summaries.append(labels | summary)
            curves.append(curve.assign(**labels))

    summary_table = pd.DataFrame(summaries, columns=[*spec.by, *_SUMMARY_COLUMNS])
    write_table(spec.table(), summary_table, notes)
    curve_table = pd.concat(curves) if curves else pd.DataFrame()
    write_table(
        spec.table("curve"), curve_table.reindex(columns=[*spec.by, *_CURVE_COLUMNS]), notes
    )


def _control_formula(main_formula: str) -> str:
    """Return the main fit's fixed effects, without surprisal and what describes a model."""
    controls = []
    for term in fixed_terms(main_formula):
        columns = columns_of_terms(term)
        if set(columns) & {"surprisal", *MODEL_COLUMNS}:
            continue
        # Adaptive surprisal would take up most of surprisal's effect.
        if any(map(is_adaptive, columns)):
            continue
        controls.append(term)
    return Formula.of(Formula(main_formula).response, controls).text


def _fit_one_smooth(
    spec: Smooth, rows: pd.DataFrame, controls: str, scales: pd.DataFrame
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Fit the words' means in these rows, and return the smooth's summary and its curve."""
    controls = with_available_response(controls, rows)
    rows = rows.dropna(subset=Formula(controls).columns)
    words, control_columns = _word_means(rows, controls, scales)
    groupings = _word_groupings(rows, spec.formula)
    # A grouping's own name, such as `story:sentence`, could not be that of a column in R.
    intercepts = []
    for number, levels in enumerate(groupings.values()):
        words[f"g{number}"] = levels
        intercepts.append(f"(1 | g{number})")

    linear_part = Formula.of("y", ["1", *control_columns, *intercepts]).text
    summary, curve = fit_smooth(linear_part, words, "surprisal")
    if curve.empty:
        log.warning("%s could not be fitted: %s", spec.name, summary["message"])
    named_intercepts = [f"(1 | {grouping})" for grouping in groupings]
    summary["controls"] = " + ".join([controls, *named_intercepts])
    unit = "share of 1s" if rows["rt"].isin([0, 1]).all() else response_unit(controls)
    return summary, curve.rename(columns={"x": "surprisal"}).assign(unit=unit)


def _word_means(
    rows: pd.DataFrame, controls: str, scales: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Average each word over readers and seeds, and return that with the names of the controls.

    The response is `y`, with each reader's own mean taken out. Surprisal is in bits again.
    """
    design = design_matrix(controls, rows)
    control_columns = [f"x{number}" for number in range(1, design.shape[1])]
    table = pd.DataFrame(design, index=rows.index, columns=["y", *control_columns])
    if "reader" in rows:
        reader_means = table["y"].groupby(rows["reader"]).transform("mean")
        table["y"] += table["y"].mean() - reader_means
    scale_of_model = scales[scales["predictor"] == "surprisal"].set_index("model")
    scale = scale_of_model.reindex(rows["model"])
    table["surprisal"] = rows["surprisal"] * scale["sd"].to_numpy() + scale["mean"].to_numpy()
    by_word = table.groupby([rows[column] for column in unit_key(rows)])
    weights = by_word.size() / by_word.size().mean()
    return by_word.mean().assign(weight=weights).reset_index(drop=True), control_columns


def _word_groupings(rows: pd.DataFrame, formula: str) -> dict[str, pd.Series]:
    """Return each word's level of the formula's random effects that group the text's words.

    Such are the spelling and the sentence. Readers are averaged over, and an intercept for each
    word of the text is the residual of its mean.
    """
    word_of_row = [rows[column] for column in unit_key(rows)]
    groupings = {}
    for grouping in _grouping_factors(formula):
        columns = columns_of_terms(grouping)
        if not set(columns) <= set(rows):
            continue
        levels_by_word = cell_numbers(rows, columns).groupby(word_of_row)
        levels = levels_by_word.first()
        has_one_level_per_word = (levels_by_word.nunique() == 1).all()
        if has_one_level_per_word and 1 < levels.nunique() < len(levels):
            groupings[grouping] = levels.reset_index(drop=True)
    return groupings


def _grouping_factors(formula: str) -> list[str]:
    """Return what the random effects are grouped by, with `a/b` written out as `a` and `a:b`."""
    factors = []
    for grouping in _GROUPING.findall(formula):
        nested = grouping.replace(" ", "").split("/")
        for depth in range(1, len(nested) + 1):
            factors.append(":".join(nested[:depth]))
    return factors
