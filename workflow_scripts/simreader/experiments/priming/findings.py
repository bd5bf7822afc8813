"""What the report says that a priming experiment found."""

import math
from collections.abc import Iterator

import pandas as pd

from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results, of_response
from simreader.figures.units import measure_name, measure_unit
from simreader.stats.estimands import Estimand

from .design import SHARED_SYNTAX, TARGET_SYNTAX, averaged_over
from .points import find_points

_SENTENCES_OF_TEST = {
    SHARED_SYNTAX: "new sentences",
    TARGET_SYNTAX: "sentences of the other language",
}
_HOW_THE_RATE_IS_CHOSEN = (
    "Each group is shown at the rate at which it best predicted the primes and fillers while it "
    "adapted to them. The test sentences play no part in that choice, and the table has the other "
    "rates."
)


def find(results: Results) -> Iterator[Finding]:
    """Yield the findings, and then the figures' points."""
    yield from _find_priming(results)
    yield from find_points(results)


def _find_priming(results: Results) -> Iterator[Finding]:
    """Yield the priming in each language, or each term's effect if the study changed that fit."""
    estimates = of_response(results.estimate(Estimand(), fit="fit-priming"), "priming")
    is_replaced = "priming" in results.experiment.fits
    has_usual_columns = {"label", "rate", "test"} <= set(estimates)
    if estimates.empty or is_replaced or not has_usual_columns:
        yield from term_findings(results)
        return

    at_best_rates = _at_best_rates(estimates, results.table("effects"))
    caveats = (_HOW_THE_RATE_IS_CHOSEN,) if estimates["rate"].nunique() > 1 else ()
    measure = results.experiment.measure
    for test, sentences in _SENTENCES_OF_TEST.items():
        quantity = f"the {measure_name(measure)} of {sentences}"
        yield Finding(
            title=f"Priming of {sentences}",
            unit=f"{measure_unit(measure)} a {averaged_over(measure)}",
            rows=at_best_rates[at_best_rates["test"] == test],
            above=f"primes of the same structure lowered {quantity}",
            below=f"primes of the same structure raised {quantity}",
            unclear=f"primes of the same structure did not clearly change {quantity}",
            caveats=caveats,
        )


def _at_best_rates(estimates: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """Keep each group's estimates at the rate at which its loss while adapting was lowest."""
    fitted = effects.merge(estimates[["label", "rate"]].drop_duplicates())
    # Where adaptation diverged, a loss is no number, and is worse than any.
    losses = fitted["while_adapting"].fillna(math.inf)
    mean_losses = losses.groupby([fitted["label"], fitted["rate"]]).mean()
    best_rates = mean_losses.groupby("label").idxmin()
    return estimates[estimates.set_index(["label", "rate"]).index.isin(best_rates)]
