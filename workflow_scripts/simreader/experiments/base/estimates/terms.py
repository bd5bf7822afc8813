"""States the effect of each term of a fit, for a formula that no kind has its own words for."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.prose import listed
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.units import coefficient_unit, measure_unit
from simreader.scoring.measures import ALL_MEASURES
from simreader.stats.estimands import Estimand
from simreader.stats.formula import Formula

_NAMES = {
    "rt": "reading time",
    "log_rt": "log reading time",
    "residual_rt": "residual reading time",
    "people": "group",
    "corpus": "training text",
}


def term_findings(
    results: Results, fit: str = "fit", role: Role = Role.FINDING
) -> Iterator[Finding]:
    """Yield each slope, difference and interaction of a fit, or its mean if it has no predictor."""
    if not results.has_table(fit):
        return
    saved = results.saved_fits(fit)
    estimands = saved.estimands_of_terms()
    for estimand, estimates in zip(estimands, saved.estimate(estimands), strict=True):
        responses = [Formula(formula).response for formula in estimates["formula"]]
        units = [unit_of(results, row) for _, row in estimates.iterrows()]
        for (response, unit), rows in estimates.groupby([responses, units], sort=False):
            yield _finding(results, estimand, rows, response=response, unit=unit, role=role)


def unit_of(results: Results, row: pd.Series) -> str:
    """Return the unit of a fit's response, or nothing if that is a column of the user's."""
    unit = coefficient_unit(row)
    if unit in results.responses:
        return measure_unit(results.experiment.measure)
    if unit in ALL_MEASURES:
        return measure_unit(unit)
    return "" if unit == Formula(row["formula"]).response else unit


def _finding(
    results: Results,
    estimand: Estimand,
    rows: pd.DataFrame,
    *,
    response: str,
    unit: str,
    role: Role,
) -> Finding:
    # On a reversed scale the clauses change places, so they speak of the column itself.
    is_reversed = rows["is_reversed"].any()
    column = Formula.of(response, []).response_columns[0] if is_reversed else response
    subject = _NAMES.get(column, f"`{column}`")
    names = [_NAMES.get(name) or results.look.term(name) for name in estimand.predictors]
    response = _NAMES.get(response, response)
    clauses: tuple[str, ...]
    if not names:
        title = f"Mean of {response}"
        subject = f"the mean of {response}"
        clauses = ("was above 0", "was below 0", "was not clearly different from 0")
        rows = rows.assign(is_reversed=False)
    elif len(names) > 1:
        title = f"{response}: {' × '.join(names)}"
        subject = f"for {subject}, the interaction of {listed(names)}"
        clauses = ("was positive", "was negative", "was not clearly different from 0")
    elif estimand.slopes:
        title = f"{response}: slope of {names[0]}"
        clauses = tuple(
            f"{verb} with {names[0]}" for verb in ("rose", "fell", "did not clearly change")
        )
    else:
        title = f"{response}: differences by {names[0]}"
        clauses = ("was higher", "was lower", "did not clearly differ")
    if estimand.slopes:
        per = listed(f"`{column}`" for column in estimand.slopes)
        unit = f"{unit} for each unit of {per}".lstrip()
    if role is not Role.FINDING:
        title += f" ({rows['fit'].iloc[0].partition('.')[2]})"
    above, below, unclear = (f"{subject} {clause}" for clause in clauses)
    return Finding(
        title=title,
        unit=unit,
        rows=rows,
        above=above,
        below=below,
        unclear=unclear,
        role=role,
        of_people=not rows["models"].map(len).any(),
    )
