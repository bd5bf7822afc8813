"""What the report says that a priming experiment found."""

from collections.abc import Iterator

from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results, of_response
from simreader.figures.units import measure_name, measure_unit
from simreader.stats.estimands import Estimand

from .design import SHARED_SYNTAX, TARGET_SYNTAX, averaged_over
from .points import find_points
from .rates import at_best_rates

_SENTENCES_OF_TEST = {
    SHARED_SYNTAX: "new sentences",
    TARGET_SYNTAX: "sentences of the other language",
}
_HOW_THE_RATE_IS_CHOSEN = (
    "Each group is shown at the rate at which it best predicted the primes and any fillers while "
    "it adapted to them. The test sentences play no part in that choice, and the table has the "
    "other rates."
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

    reported = at_best_rates(estimates, results.table("effects"))
    caveats = (_HOW_THE_RATE_IS_CHOSEN,) if estimates["rate"].nunique() > 1 else ()
    measure = results.experiment.measure
    for test, sentences in _SENTENCES_OF_TEST.items():
        quantity = f"the {measure_name(measure)} of {sentences}"
        yield Finding(
            title=f"Priming of {sentences}",
            unit=f"{measure_unit(measure)} a {averaged_over(measure)}",
            rows=reported[reported["test"] == test],
            above=f"primes of the same structure lowered {quantity}",
            below=f"primes of the same structure raised {quantity}",
            unclear=f"primes of the same structure did not clearly change {quantity}",
            caveats=caveats,
        )
