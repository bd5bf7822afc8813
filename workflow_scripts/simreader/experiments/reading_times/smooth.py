"""The job that fits reading time as a smooth function of surprisal, with mgcv."""

import logging
import re

import numpy as np
import pandas as pd

from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import MODEL_COLUMNS
from simreader.figures.units import response_unit
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.groups import cell_numbers, for_response, selected
from simreader.stats.lme4 import design_matrix, fit_smooth, fixed_terms

from .comparison.cross_validation import word_key
from .specs import Smooth

_FACTS = ["label", "n", "edf", "p", "p_nonlinear", "converged", "controls", "message"]
_CURVE = ["label", "surprisal", "estimate", "ci_low", "ci_high", "unit"]

log = logging.getLogger(__name__)


def fit_smooths(spec: Smooth) -> None:
    (data, notes), scales = (
        read_noted_table(spec.data, ["measure"]),
        read_noted_table(spec.scales)[0],
    )
    # Its adaptive twin would take up most of surprisal's effect.
    others = {"surprisal", *MODEL_COLUMNS, *(c for c in data if c.startswith("adaptive"))}
    terms = [t for t in fixed_terms(spec.formula) if not {*columns_of_terms(t)} & others]
    controls = Formula.of(Formula(spec.formula).response, terms).text
    facts, curves, apart = [], [], [*spec.by, "label"]
    if not {*apart, *dict(spec.where), *Formula(controls).columns} <= {*data}:
        data = pd.DataFrame(columns=[*apart, *dict(spec.where)])  # the fit says which is missing
    for levels, rows in selected(data, spec.where).groupby(apart, sort=False):
        formula, named = for_response(controls, rows), dict(zip(apart, levels, strict=True))
        rows = rows.dropna(subset=Formula(formula).columns)
        words = word_means(rows, formula, scales)
        fixed, intercepts = [name for name in words if name.startswith("x")], {}
        for number, (name, codes) in enumerate(groups_of_words(rows, spec.formula).items()):
            words[f"g{number}"], intercepts[name] = codes, f"(1 | g{number})"
        linear = " + ".join(["y ~ 1", *fixed, *intercepts.values()])
        found, curve = fit_smooth(linear, words, "surprisal")
        if curve.empty:
            log.warning("%s could not be fitted: %s", spec.name, found["message"])
        used = " + ".join([formula, *(f"(1 | {name})" for name in intercepts)])
        facts.append(named | found | {"controls": used})
        unit = "share of 1s" if rows["rt"].isin([0, 1]).all() else response_unit(formula)
        curves.append(curve.rename(columns={"x": "surprisal"}).assign(**named, unit=unit))
    write_table(spec.table(), pd.DataFrame(facts, columns=[*spec.by, *_FACTS]), notes)
    table = pd.concat(curves or [pd.DataFrame()]).reindex(columns=[*spec.by, *_CURVE])
    write_table(spec.table("curve"), table, notes)


def groups_of_words(rows: pd.DataFrame, formula: str) -> dict[str, pd.Series]:
    """Return each word's level of the formula's random effects that group the text's words.

    Such are the spelling and the sentence. Readers are averaged over, and an intercept for each
    word of the text is the residual of its mean.
    """
    names = []
    for grouping in re.findall(r"\|\s*([^|()]+)\)", formula):
        nested = [part.replace(" ", "") for part in grouping.split("/")]
        names += [":".join(nested[:depth]) for depth in range(1, len(nested) + 1)]
    groups = {}
    for name in names:
        columns = columns_of_terms(name)
        if set(columns) <= set(rows):
            levels = cell_numbers(rows, columns).groupby([rows[key] for key in word_key(rows)])
            if (levels.nunique() == 1).all() and 1 < levels.first().nunique() < levels.ngroups:
                groups[name] = levels.first().reset_index(drop=True)
    return groups


def word_means(rows: pd.DataFrame, formula: str, scales: pd.DataFrame) -> pd.DataFrame:
    """Over readers and seeds, with surprisal in bits, and each reader's own mean taken out."""
    values = design_matrix(formula, rows)
    table = pd.DataFrame(values, rows.index, ["y", *(f"x{n}" for n in range(1, values.shape[1]))])
    if "reader" in rows:
        table["y"] += table["y"].mean() - table["y"].groupby(rows["reader"]).transform("mean")
    own = scales[scales["predictor"] == "surprisal"].set_index("model").reindex(rows["model"])
    table["surprisal"] = rows["surprisal"] * np.array(own["sd"]) + np.array(own["mean"])
    words = table.groupby([rows[name] for name in word_key(rows)])
    return words.mean().assign(weight=words.size() / words.size().mean()).reset_index(drop=True)
