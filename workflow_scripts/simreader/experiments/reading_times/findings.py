"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments.findings import Finding, Results, as_estimates, coefficients
from simreader.experiments.wording import coefficient_unit, response_unit

from .specs import adaptive_name

_ALONE = "The plain measure is from the fit without the adaptive one, which is then added to it."
_BESIDE = "Each measure is fitted beside the others, and shows only what they leave."


def find(results: Results) -> Iterator[Finding]:
    """A comparison that was asked for comes first, then the models' measures, then the controls."""
    if compare := results.experiment.compare:
        yield from _comparison(results, bool(compare.match))
    fit = results.table("fit").dropna(subset="term")
    measures = [
        name for each in results.experiment.predictors for name in (each, adaptive_name(each))
    ]
    terms = list(fit["term"].unique())
    if not {*measures} & {*terms} or not all(
        response_unit(f).endswith("ms") for f in fit["formula"]
    ):
        yield from coefficients(results)
        return
    # Beside its adaptive twin, a measure shows only what that leaves, which can even be negative.
    has_twin = results.experiment.adapt and not results.experiment.fit.formula
    alone = (_ALONE,) * has_twin
    beside = (_BESIDE,) * (len(set(measures) & set(terms)) > 1 + has_twin)
    for term in (each for each in [*measures, "length", "position"] if each in terms):
        name, caveats = results.look.term(term), (*results.interacting(term), *alone, *beside)
        is_alone = has_twin and term in results.experiment.predictors
        rows = results.term(term, "fit-without-adaptive" if is_alone else "fit")
        units = pd.Series([coefficient_unit(row) for _, row in rows.iterrows()], rows.index)
        for unit, own in rows.groupby(units, sort=False):
            # On an inverse scale, a positive coefficient means shorter times.
            what = "the inverse of " * unit.startswith("1/")
            what += "reading times" if "ms" in unit else "the share of 1s"
            if "measure" in own and own["measure"].nunique() == 1:
                what += f" in {results.look.name(own['measure'].iloc[0], 'measure')}"
            phrases = (
                f"{what} {how} with {name}" for how in ("rose", "fell", "did not clearly change")
            )
            above, below, unclear = phrases
            yield Finding(
                name, f"{unit} for one standard deviation", own, above, below, unclear, caveats
            )


def _comparison(results: Results, has_match: bool) -> Iterator[Finding]:
    unit = "nats for 1,000 rows"
    if has_match:
        tests, what = results.table("comparison.match"), "models with the readers' first language"
        said = (f"{what} predicted them {how}" for how in ("better", "worse", "not clearly better"))
        above, below, unclear = said
        rows = as_estimates(tests[tests["design"] == "all"])
        yield Finding("advantage of a shared first language", unit, rows, above, below, unclear)
    rows, what = (
        as_estimates(results.table("comparison.pooled")),
        "the prediction of held-out times",
    )
    phrases = f"{what} improved", f"{what} got worse", f"{what} did not clearly improve"
    yield Finding("held-out gain", unit, rows, *phrases)
