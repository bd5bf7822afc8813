"""What the report says that a separation found."""

from collections.abc import Iterator

from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results


def find(results: Results) -> Iterator[Finding]:
    """Yield the separation, and then the effects in the further fits."""
    yield from _separation(results)
    for fit in results.fits:
        name = fit.name.removeprefix(f"{results.name}.")
        if name != "fit":  # These relate a contrast's effect to the separation.
            yield from term_findings(results, name, Role.FURTHER)


def _separation(results: Results) -> Iterator[Finding]:
    """Yield the mean separation, or each term's effect if the study's fit gives no such mean."""
    means = results.mean("separation", as_levels=["log_size"])
    if means.empty:
        yield from term_findings(results)
        return
    too_few = "the models did not clearly show how far apart the two languages' mean states lay"
    yield Finding(
        title="Separation",
        unit="times the spread within a language",
        rows=means,
        above="the two languages' mean states lay apart",
        below=too_few,
        unclear=too_few,
        caveats=("A distance is never below 0, so compare these with each other.",),
    )
