"""What the report says that a trial-order experiment found."""

from collections.abc import Iterator

from simreader.experiments.base.findings import Finding, Premise, Results, coefficients
from simreader.figures.units import measure_name, unit_of


def find(results: Results) -> Iterator[Finding]:
    experiment, penalty = results.experiment, results.term("ambiguity", response="residual")
    if penalty.empty:
        yield from coefficients(results)
        return
    first, second = (results.look.name(each, "condition") for each in experiment.conditions)
    measure, unit = measure_name(experiment.measure), unit_of(experiment.measure)
    than = f"in {first} than in {second} sentences"
    phrases = f"{measure} was higher {than}", f"{measure} was lower {than}"
    same = f"{measure} did not clearly differ between {first} and {second} sentences"
    # `log_order` is centred, so its interaction alone leaves this the mean over the list.
    caveats = results.interacting("ambiguity", centred=["log_order"])
    yield Finding(f"{first} − {second}", unit, penalty, *phrases, same, caveats)
    for term in ("ambiguity:log_order", "log_order:ambiguity"):
        if len(rows := results.term(term)):
            what, unit = (
                "as the list went on, that difference",
                f"{unit} for each doubling of the items read",
            )
            changes = f"{what} rose", f"{what} fell", f"{what} did not clearly change"
            premise = Premise(
                rows=penalty,
                by=tuple(rows.columns[: rows.columns.get_loc("term")]),
                lacking="a change with order is not testable, since there is no clear penalty",
            )
            caveats = results.interacting(term)
            yield Finding("Its change with order", unit, rows, *changes, caveats, premise=premise)
