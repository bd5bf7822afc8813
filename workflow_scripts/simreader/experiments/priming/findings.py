"""What the report says that a priming experiment found."""

from collections.abc import Iterator

from simreader.experiments.findings import Finding, Results, coefficients
from simreader.experiments.wording import measure_name, unit_of

_TESTS = {"shared syntax": "new sentences", "target syntax": "sentences of the other language"}
_RATE = (
    "Each model is shown at the rate at which it adapted best to new sentences of both structures. "
    "That rate was picked on these samples, and the table has the others."
)


def find(results: Results) -> Iterator[Finding]:
    rows = results.term("(Intercept)", "fit-priming", "priming")
    if (
        rows.empty
        or not {"model", "rate", "test"} <= set(rows)
        or set(rows["formula"]) != {"priming ~ 1"}
    ):
        yield from coefficients(results)
        return
    effects = results.table("effects").merge(rows[["model", "rate"]].drop_duplicates())
    # Both structures count alike, so that the choice does not favour a difference between them.
    new = effects[effects["test"].isin(["shared syntax", "neither"])]
    losses = new["surprisal"].fillna(float("inf")).groupby([new["model"], new["rate"]]).mean()
    best = rows[
        [
            each in set(losses.groupby("model").idxmin())
            for each in zip(rows["model"], rows["rate"], strict=True)
        ]
    ]
    measure = results.experiment.measure
    unit = f"{unit_of(measure)} a {'token' if measure == 'surprisal' else 'word'}"
    for test, tested in (each for each in _TESTS.items() if each[0] in set(best["test"])):
        what = f"primes of the same structure {{}} the {measure_name(measure)} of {tested}".format
        phrases = what("lowered"), what("raised"), what("did not clearly change")
        found = best[best["test"] == test]
        yield Finding(
            f"Priming of {tested}", unit, found, *phrases, (_RATE,) * (rows["rate"].nunique() > 1)
        )
