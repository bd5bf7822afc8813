"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator

from simreader.experiments.findings import Finding, Results, coefficients
from simreader.experiments.wording import response_unit

from .plan import BINARY, adaptive_name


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
    beside = ("Each measure is fitted beside the others, and shows only what they leave.",)
    has_rivals = len(set(measures) & set(terms)) > 1
    for term in (each for each in [*measures, "length", "position"] if each in terms):
        name = results.look.term(term)
        said = f"{what} {{}} with {name}".replace
        phrases = said("{}", "rose"), said("{}", "fell"), said("{}", "did not clearly change")
        caveats = results.interacting(term) + beside * (has_rivals and term in measures)
        yield Finding(name, unit, results.term(term), *phrases, caveats)
