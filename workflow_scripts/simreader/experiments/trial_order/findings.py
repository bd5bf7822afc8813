"""What the report says that a trial-order experiment found."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments.base.estimates.columns import columns_of_whom
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Premise, Results, of_response
from simreader.figures.units import measure_name, measure_unit
from simreader.stats.estimands import Estimand

_PENALTY = Estimand(slopes=("ambiguity",))
_CHANGE = Estimand(slopes=("ambiguity", "log_order"))


def find(results: Results) -> Iterator[Finding]:
    """Yield the penalty and its change with order, or each term's effect if the fit has neither."""
    penalty, change = results.saved_fits().estimate([_PENALTY, _CHANGE])
    penalty = of_response(penalty, "residual")
    if penalty.empty:
        yield from term_findings(results)
        return
    yield _penalty_finding(results, penalty)
    yield _change_finding(results, change=change, penalty=penalty)


def _penalty_finding(results: Results, penalty: pd.DataFrame) -> Finding:
    experiment = results.experiment
    first, second = (results.look.name(name, "condition") for name in experiment.conditions)
    measure = measure_name(experiment.measure)
    return Finding(
        title=f"{first} − {second}",
        unit=measure_unit(experiment.measure),
        rows=penalty,
        above=f"{measure} was higher in {first} than in {second} sentences",
        below=f"{measure} was lower in {first} than in {second} sentences",
        unclear=f"{measure} did not clearly differ between {first} and {second} sentences",
    )


def _change_finding(results: Results, change: pd.DataFrame, penalty: pd.DataFrame) -> Finding:
    unit = measure_unit(results.experiment.measure)
    return Finding(
        title="Its change with order",
        unit=f"{unit} for each doubling of the items read",
        rows=change,
        above="as the list went on, that difference rose",
        below="as the list went on, that difference fell",
        unclear="as the list went on, that difference did not clearly change",
        premise=Premise(
            rows=penalty,
            by=tuple(columns_of_whom(change)),
            lacking="a change with order is not testable, since there is no clear penalty",
        ),
    )
