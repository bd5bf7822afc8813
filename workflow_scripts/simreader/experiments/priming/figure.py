"""A priming experiment's figure: what adapting does, against the learning rate."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.markers import CARETUP

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name, measure_unit

from .design import CHANGE_POINTS, TESTS_IN_PRIMES_LANGUAGE

# Adaptation counts as having diverged if it raises surprisal by more than this many bits.
DIVERGENCE_BITS = 3.0

_POINT_KEY = ["label", "prime", "test", "rate"]
_CAPTION = (
    "{quantity} after adapting to primes of one structure. {means} over samples and seeds. Bars "
    "are for the change from rate 0, and are 95% intervals over items, samples and seeds, where "
    "the fit converged. Shared words: the primes in the other structure. Shared syntax: new "
    "sentences in the primed one. Neither: new sentences in the other. Arrowheads at the top mark "
    "rates at which adaptation diverged off the scale."
)


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    """Draw a panel for each group and primed structure, with a line for each test.

    Surprisal is shown as perplexity, and any other measure as it is.
    """
    measure = spec.measure
    means = _point_means(effects, measure)
    ceiling = _highest_value_shown(means, measure)
    has_bar = (means["rate"] > 0) & (means[measure] <= ceiling)
    with_bars, _ = style.with_intervals(spec, means[has_bar], CHANGE_POINTS, _POINT_KEY)
    means = means.join(with_bars[["estimate", "ci_low", "ci_high"]])
    labels = list(means["label"].unique())
    primes = list(means["prime"].unique())
    rates = sorted(means["rate"].unique())
    styles = style.line_styles(means["test"].unique())
    offsets = style.offsets(styles)

    canvas, grid = style.panels(len(labels), len(primes), sharex=True, sharey=True)
    for (label, prime, test), line in means.groupby(["label", "prime", "test"], sort=False):
        axes = grid[labels.index(label), primes.index(prime)]
        _draw_line(
            axes,
            line.sort_values("rate"),
            measure=measure,
            rates=rates,
            ceiling=ceiling,
            shift=offsets[test] / 2,
            line_style=styles[test],
        )
        axes.set_title(spec.look.phrases({"label": label, "prime": prime}))
    for axes in grid[-1]:
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates], fontsize="small")
        axes.set_xlabel("Learning rate")
    style.add_legend(canvas, styles)

    if measure == "surprisal":
        _set_perplexity_axis(grid[0, 0], lowest_bits=means[measure].min(), highest_bits=ceiling)
        canvas.supylabel("Perplexity")
        caption = _CAPTION.format(quantity="Perplexity", means="Geometric means")
    else:
        quantity = measure_name(measure).capitalize()
        canvas.supylabel(f"{quantity} ({measure_unit(measure)} a word)")
        caption = _CAPTION.format(quantity=quantity, means="Means")
    return canvas, means, caption


def _point_means(effects: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the mean over samples and seeds for each point of the figure."""
    rows = effects[effects["test"].isin(TESTS_IN_PRIMES_LANGUAGE)].copy()
    # A sample whose adaptation diverged has no number, and the mean must not pass over it.
    rows[measure] = rows[measure].fillna(np.inf)
    summaries = {measure: (measure, "mean"), "se": (measure, "sem"), "change": ("change", "mean")}
    with np.errstate(over="ignore", invalid="ignore"):
        means = style.summarised(rows, _POINT_KEY, **summaries)
        if measure == "surprisal":
            means = means.assign(perplexity=np.exp2(means[measure]))
    return means


def _highest_value_shown(means: pd.DataFrame, measure: str) -> float:
    """Return the value of the measure above which a point is off the scale."""
    if measure == "surprisal":
        worst_unadapted = means.loc[means["rate"] == 0, measure].max()
        return worst_unadapted + DIVERGENCE_BITS
    return means[measure].where(np.isfinite).max()


def _draw_line(
    axes: Any,
    line: pd.DataFrame,
    *,
    measure: str,
    rates: list[float],
    ceiling: float,
    shift: float,
    line_style: dict[str, Any],
) -> None:
    """Draw one test's points over the rates, with an arrowhead for each that is off the scale."""
    positions = line["rate"].map(rates.index) + shift
    on_scale = line[measure].where(line[measure] <= ceiling)
    # The fit's intervals are of the change from rate 0, so the value at that rate is added.
    unadapted = (line[measure] - line["change"]).where(on_scale.notna())
    intervals = line[["ci_low", "ci_high"]].add(unadapted, axis=0).clip(upper=ceiling + 1)
    points = intervals.assign(mean=on_scale)
    arrow_height = ceiling
    if measure == "surprisal":
        points = np.exp2(points)
        arrow_height = np.exp2(ceiling)
    style.draw_bars(axes, positions.to_numpy(float), points, "mean", ls="-", **line_style)

    # The arrowheads all lie at one height, so they are moved twice as far apart as the points.
    arrow_positions = positions[on_scale.isna()] + shift
    arrow_heights = np.full(len(arrow_positions), arrow_height)
    arrow_style = line_style | {"marker": CARETUP, "ms": 5}
    axes.plot(arrow_positions, arrow_heights, ls="", in_layout=False, **arrow_style)


def _set_perplexity_axis(axes: Any, lowest_bits: float, highest_bits: float) -> None:
    axes.set_yscale("log")
    axes.set_ylim(2 ** (lowest_bits - 0.3), 2 ** (highest_bits + 0.25))
    style.plain_log_ticks(axes.yaxis)
