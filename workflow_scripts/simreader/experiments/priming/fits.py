"""The fits of a priming experiment, as they are before the study has changed them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from simreader.stats.specs import FitSpec

from .design import SHARED_SYNTAX, TARGET_SYNTAX, TESTS_IN_PRIMES_LANGUAGE
from .schema import Priming


def usual_fits(
    experiment: Priming, blank: FitSpec, path_of_table: Callable[[str], Path]
) -> dict[str, FitSpec]:
    """Return the fits by name. Each is of one model at one rate, and is pooled over seeds.

    Args:
        experiment: The experiment's settings.
        blank: A fit that has only its name and its labels.
        path_of_table: A function that finds one of the experiment's tables, such as `items`.
    """
    rates = tuple(f"{rate:.10g}" for rate in sorted(experiment.rates) if rate > 0)
    primed_tests = (SHARED_SYNTAX, TARGET_SYNTAX) if experiment.targets else (SHARED_SYNTAX,)
    change = replace(
        blank,
        data=str(path_of_table("items")),
        default=f"{__package__}.formula:for_change",
        by=("label", "model", "prime", "test", "rate"),
        where=(("rate", rates), ("test", TESTS_IN_PRIMES_LANGUAGE)),
        pools_seeds=True,
    )
    structures = replace(
        change,
        default=f"{__package__}.formula:for_priming",
        where=(("rate", rates), ("test", primed_tests)),
    )
    priming = replace(
        structures, data=str(path_of_table("priming")), by=("label", "model", "test", "rate")
    )
    fits = {"change": change, "priming": priming, "structures": structures}
    if experiment.has_matrix:
        fits["matrix"] = replace(
            change,
            data=str(path_of_table("adaptation")),
            default=f"{__package__}.formula:for_adaptation",
            by=("label", "model", "prime", "tested", "rate"),
            where=(("rate", rates),),
        )
    return fits
