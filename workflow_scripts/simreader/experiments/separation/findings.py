"""What the report says that a separation found."""

from collections.abc import Iterator

from simreader.experiments.base.findings import Finding, Results, coefficient_findings


def find(results: Results) -> Iterator[Finding]:
    """Yield the mean separation, or plain coefficients if the study's fit gives no such mean."""
    means = results.table("fit.means")
    if means.empty:
        yield from coefficient_findings(results)
        return
    too_few = "the models are too few to say how far apart the two languages' mean states lay"
    yield Finding(
        title="Separation",
        unit="times the spread within a language",
        short_unit="",
        rows=means,
        above="the two languages' mean states lay apart",
        below=too_few,
        unclear=too_few,
        unclear_is_negated=False,
        caveats=("A distance is never below 0, so compare these with each other.",),
    )
