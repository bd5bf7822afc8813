"""What the report says that a trial-order experiment found."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments.base.findings import Finding, Premise, Results, coefficient_findings
from simreader.figures.units import measure_name, measure_unit

# R names an interaction by the order in which the formula brings in its parts.
_INTERACTION_NAMES = ("ambiguity:log_order", "log_order:ambiguity")


def find(results: Results) -> Iterator[Finding]:
    """Yield the penalty and its change with order, or plain coefficients if the fit has neither."""
    penalty = results.term("ambiguity", response="residual")
    if penalty.empty:
        yield from coefficient_findings(results)
        return
    yield _penalty_finding(results, penalty)
    for term in _INTERACTION_NAMES:
        change = results.term(term)
        if not change.empty:
            yield _change_finding(results, term, change=change, penalty=penalty)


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
        # `log_order` is centred, so its interaction alone leaves this the mean over the list.
        caveats=results.interaction_caveats("ambiguity", centred=["log_order"]),
    )


def _change_finding(
    results: Results, term: str, change: pd.DataFrame, penalty: pd.DataFrame
) -> Finding:
    unit = measure_unit(results.experiment.measure)
    # In a fit's table, the columns before `term` say which group a row is of.
    group_columns = change.columns[: change.columns.get_loc("term")]
    return Finding(
        title="Its change with order",
        unit=f"{unit} for each doubling of the items read",
        short_unit=unit,
        rows=change,
        above="as the list went on, that difference rose",
        below="as the list went on, that difference fell",
        unclear="as the list went on, that difference did not clearly change",
        caveats=results.interaction_caveats(term),
        premise=Premise(
            rows=penalty,
            by=tuple(group_columns),
            lacking="a change with order is not testable, since there is no clear penalty",
        ),
    )
