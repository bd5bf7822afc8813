"""What the report says that test suites found."""

from collections.abc import Iterator

from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results
from simreader.stats.estimands import Estimand


def find(results: Results) -> Iterator[Finding]:
    """Yield the accuracy against chance, or each term's effect if the study made another fit."""
    accuracies = results.estimate(Estimand())
    if accuracies.empty or set(accuracies["engine"]) != {"binom.test"}:
        yield from term_findings(results)
        return
    yield Finding(
        title="Accuracy",
        unit="of the items",
        rows=accuracies.assign(null=accuracies["chance"]),
        above="accuracy was above chance",
        below="accuracy was below chance",
        unclear="accuracy did not clearly differ from chance",
        caveats=tuple(_coverage_caveats(results)),
    )


def _coverage_caveats(results: Results) -> Iterator[str]:
    """Say how many of the items each group's accuracy rests on, if not on all."""
    by_group = results.table("coverage").groupby("label", sort=False)
    totals = by_group[["items", "unreadable", "tied", "judged"]].sum()
    for label, counts in totals.iterrows():
        if counts["judged"] < counts["items"]:
            shares = counts / counts["items"]
            yield (
                f"The accuracy of {results.look.name(label, 'label')} is of {shares['judged']:.0%} "
                f"of the items: {shares['unreadable']:.0%} have a word that a model does not know, "
                f"and {shares['tied']:.0%} are ties."
            )
