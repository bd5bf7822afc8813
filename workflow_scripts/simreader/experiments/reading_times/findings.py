"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator

from simreader.experiments.findings import Finding, Results, coefficients
from simreader.experiments.wording import response_unit

from .plan import BINARY, adaptive_name

_ALONE = "The plain measure is from the fit without the adaptive one, which is then added to it."
_BESIDE = "Each measure is fitted beside the others, and shows only what they leave."


def find(results: Results) -> Iterator[Finding]:
    """The models' measures come first, and then the controls."""
    fit, notes = results.noted_table("fit")
    measures = [
        name for each in results.experiment.predictors for name in (each, adaptive_name(each))
    ]
    terms = list(fit["term"].dropna().unique())
    response = response_unit(str(fit["formula"].iloc[0]))
    if not set(measures) & set(terms) or response not in ("ms", "log ms"):
        yield from coefficients(results)
        return
    what = "the share of 1s" if BINARY in notes else "reading times"
    unit = f"{response * (BINARY not in notes)} for one standard deviation".strip()
    # Beside its adaptive twin, a measure shows only what that leaves, which can even be negative.
    has_twin = results.experiment.adapt and not results.experiment.fit.formula
    alone = (_ALONE,) * has_twin
    beside = (_BESIDE,) * (len(set(measures) & set(terms)) > 1 + has_twin)
    for term in (each for each in [*measures, "length", "position"] if each in terms):
        name = results.look.term(term)
        said = f"{what} {{}} with {name}".replace
        phrases = said("{}", "rose"), said("{}", "fell"), said("{}", "did not clearly change")
        is_alone = has_twin and term in results.experiment.predictors
        rows = results.term(term, "fit-without-adaptive" if is_alone else "fit")
        yield Finding(name, unit, rows, *phrases, (*results.interacting(term), *alone, *beside))
