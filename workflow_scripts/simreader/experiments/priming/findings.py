"""What the report says that a priming experiment found."""

import math
from collections.abc import Iterator

from simreader.experiments.base.findings import Finding, Results, coefficients
from simreader.figures.units import measure_name, unit_of

_TESTS = {"shared syntax": "new sentences", "target syntax": "sentences of the other language"}
_RATE = (
    "Each group is shown at the rate at which it best predicted the primes and fillers while it "
    "adapted to them. The test sentences play no part in that choice, and the table has the other "
    "rates."
)


def find(results: Results) -> Iterator[Finding]:
    rows = results.term("(Intercept)", "fit-priming", "priming")
    is_default = "priming" not in results.experiment.fits
    if rows.empty or not is_default or not {"label", "rate", "test"} <= set(rows):
        yield from coefficients(results)
        return
    effects = results.table("effects").merge(rows[["label", "rate"]].drop_duplicates())
    # Where adaptation diverged, a loss is no number, and is worse than any.
    losses = effects["while_adapting"].fillna(math.inf)
    losses = losses.groupby([effects["label"], effects["rate"]]).mean()
    chosen = rows.set_index(["label", "rate"]).index.isin(losses.groupby("label").idxmin())
    caveats = (_RATE,) if rows["rate"].nunique() > 1 else ()
    measure = results.experiment.measure
    unit = f"{unit_of(measure)} a {'token' if measure == 'surprisal' else 'word'}"
    for test, tested in _TESTS.items():
        what = f"primes of the same structure {{}} the {measure_name(measure)} of {tested}".format
        phrases = what("lowered"), what("raised"), what("did not clearly change")
        shown = rows[chosen & (rows["test"] == test)]
        yield Finding(f"Priming of {tested}", unit, shown, *phrases, caveats)
