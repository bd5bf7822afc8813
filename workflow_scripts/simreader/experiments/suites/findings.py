"""What the report says that test suites found."""

from collections.abc import Iterator

from simreader.experiments.base.findings import Finding, Results, coefficients


def find(results: Results) -> Iterator[Finding]:
    rows = results.term("(Intercept)")
    if rows.empty or set(rows["engine"]) != {"binom.test"}:
        yield from coefficients(results)
        return
    phrases = "accuracy was above chance", "accuracy was below chance"
    unclear = "accuracy did not clearly differ from chance"
    rows = rows.assign(null=rows["chance"])
    yield Finding("Accuracy", "of the items", rows, *phrases, unclear, tuple(_coverage(results)))


def _coverage(results: Results) -> Iterator[str]:
    """Say how many of the items each group's accuracy rests on, if not on all."""
    counts = results.table("coverage").groupby("label", sort=False)
    for label, row in counts[["items", "unreadable", "tied", "judged"]].sum().iterrows():
        if row["judged"] < row["items"]:
            shares = row / row["items"]
            yield (
                f"The accuracy of {results.look.name(label, 'label')} is of {shares['judged']:.0%} "
                f"of the items: {shares['unreadable']:.0%} have a word that a model does not know, "
                f"and {shares['tied']:.0%} are ties."
            )
