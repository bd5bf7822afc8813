"""The figure of priming within the primes' language, and across to another."""

import pandas as pd

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name, measure_unit

from .design import PRIMING_POINTS, SHARED_SYNTAX, TARGET_SYNTAX, averaged_over
from .figure import DIVERGENCE_BITS

_POINT_KEY = ["label", "test", "rate"]
_LANGUAGE_OF_TEST = {SHARED_SYNTAX: "the primes' language", TARGET_SYNTAX: "the other language"}
_CAPTION = (
    "How much lower the {measure} of new sentences is after primes of their own structure than "
    "after the same primes in another, averaged over the structures. Points are means over "
    "samples and seeds, and bars are 95% intervals over items, samples and seeds, where the fit "
    "converged. Rates at which adaptation diverged are left out."
)


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    """Draw priming against the learning rate, with a panel for each language of the tests."""
    primed = effects[effects["test"].isin(_LANGUAGE_OF_TEST) & (effects["rate"] > 0)]
    means = _point_means(_without_diverged_points(primed, effects))
    if means.empty:
        return None
    means, _ = style.with_intervals(spec, means, PRIMING_POINTS, _POINT_KEY)
    rates = sorted(primed["rate"].unique())
    styles = style.line_styles(means["label"].unique())
    offsets = style.offsets(styles)

    canvas, grid = style.panels(1, len(_LANGUAGE_OF_TEST), height=1.6, sharex=True, sharey=True)
    for axes, (test, language) in zip(grid[0], _LANGUAGE_OF_TEST.items(), strict=True):
        axes.axhline(0, **style.ZERO)
        points = means[means["test"] == test].sort_values("rate")
        for label, line in points.groupby("label", sort=False):
            positions = (line["rate"].map(rates.index) + offsets[label] / 3).to_numpy(float)
            style.draw_bars(axes, positions, line, "priming", ls="-", **styles[label])
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates])
        axes.set(title=f"Tested in {language}", xlabel="Learning rate")
    canvas.supylabel(f"Priming ({measure_unit(spec.measure)} a {averaged_over(spec.measure)})")
    style.add_legend(canvas, styles, "label")
    return canvas, means, _CAPTION.format(measure=measure_name(spec.measure))


def _without_diverged_points(primed: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """Leave out all the rows of a point if adaptation diverged in any of them."""
    test_key = ["model", "prime", "sample", "test"]
    at_rate_zero = effects[effects["rate"] == 0]
    unadapted = at_rate_zero.groupby(test_key)["surprisal"].first().rename("unadapted")
    rise = primed["surprisal"] - primed.join(unadapted, on=test_key)["unadapted"]
    is_stable = rise < DIVERGENCE_BITS
    by_point = is_stable.groupby([primed[column] for column in _POINT_KEY])
    return primed[by_point.transform("all")]


def _point_means(primed: pd.DataFrame) -> pd.DataFrame:
    """Return each point's mean priming, with its standard error over samples."""
    by_sample = primed.groupby([*_POINT_KEY, "sample"], sort=False)["priming"].mean()
    return by_sample.groupby(_POINT_KEY, sort=False).agg(priming="mean", se="sem").reset_index()
