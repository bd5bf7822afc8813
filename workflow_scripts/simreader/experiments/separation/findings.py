"""What the report says that a separation found."""

from collections.abc import Iterator

from simreader.experiments.base.findings import Finding, Results, coefficients


def find(results: Results) -> Iterator[Finding]:
    if (means := results.table("fit.means")).empty:
        yield from coefficients(results)
        return
    apart = "the two languages' mean states lay apart"
    unclear = "the models are too few to say how far apart the two languages' mean states lay"
    caveat = "A distance is never below 0, so compare these with each other."
    unit = "times the spread within a language"
    yield Finding("Separation", unit, means, apart, unclear, unclear, (caveat,))
