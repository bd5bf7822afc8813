"""What the report says that test suites found."""

from collections.abc import Iterator

from simreader.experiments.findings import Finding, Results, coefficients


def find(results: Results) -> Iterator[Finding]:
    rows = results.term("(Intercept)")
    if rows.empty or set(rows["engine"]) != {"binom.test"}:
        yield from coefficients(results)
        return
    chance = results.table("effects").groupby("suite")["chance"].first()
    rows = rows.assign(null=rows["suite"].astype(str).map(chance.rename(str)))
    phrases = "accuracy was above chance", "accuracy was below chance"
    unclear = "accuracy did not clearly differ from chance"
    yield Finding("Accuracy", "of the items", rows, *phrases, unclear)
