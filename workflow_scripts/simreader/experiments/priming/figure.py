"""A priming experiment's figure: what adapting does, against the learning rate."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.markers import CARETUP

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name, measure_unit

from .design import CHANGE_POINTS, NEITHER, SHARED_SYNTAX, SHARED_WORDS, TESTS_IN_PRIMES_LANGUAGE

# Adaptation counts as having diverged if it raises surprisal by more than this many bits.
DIVERGENCE_BITS = 3.0

_MOST_PANELS_ACROSS = 3
_POINT_KEY = ["label", "prime", "test", "rate"]
_CAPTION = (
    "{quantity} after adapting to primes of one structure. {means} over samples and seeds. Bars "
    "are for the change from rate 0, and are 95% intervals over items, samples and seeds, where "
    "the fit converged. {tests} Arrowheads at the top mark rates at which adaptation diverged off "
    "the scale."
)
_ABOUT_TESTS = {
    SHARED_WORDS: "Shared words: the primes in another structure.",
    SHARED_SYNTAX: "Shared syntax: new sentences in the primed structure.",
    NEITHER: "Neither: new sentences in another structure.",
}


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

    canvas, panels = _panels(labels, primes, rates)
    for (label, prime, test), line in means.groupby(["label", "prime", "test"], sort=False):
        axes = panels[label, prime]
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
    style.add_legend(canvas, styles)

    tests = " ".join(about for test, about in _ABOUT_TESTS.items() if test in styles)
    if measure == "surprisal":
        # A wide bar may reach below every point, but is not followed off the scale.
        below_point = (means["change"] - means["ci_low"]).fillna(0).clip(upper=1)
        lowest = (means[measure] - below_point).min()
        # The axis goes up to the ceiling only if it has to, and always spans a bit.
        above_point = (means["ci_high"] - means["change"]).fillna(0)
        highest = min(ceiling, max((means[measure] + above_point).max(), lowest + 1))
        _set_perplexity_axis(canvas.axes[0], lowest_bits=lowest, highest_bits=highest)
        canvas.supylabel("Perplexity")
        caption = _CAPTION.format(quantity="Perplexity", means="Geometric means", tests=tests)
    else:
        quantity = measure_name(measure).capitalize()
        canvas.supylabel(f"{quantity} ({measure_unit(measure)} a word)")
        caption = _CAPTION.format(quantity=quantity, means="Means", tests=tests)
    return canvas, means, caption


def _panels(
    labels: list[str], primes: list[str], rates: list[float]
) -> tuple[Any, dict[tuple[Any, Any], Any]]:
    """Return the canvas, and a panel for each group and primed structure. A group begins a row."""
    across = min(len(primes), _MOST_PANELS_ACROSS)
    rows_of_group = math.ceil(len(primes) / across)
    canvas, grid = style.panels(len(labels) * rows_of_group, across, sharex=True, sharey=True)
    panels: dict[tuple[Any, Any], Any] = {}
    for label, of_group in zip(labels, grid.reshape(len(labels), -1), strict=True):
        panels |= {(label, prime): axes for prime, axes in zip(primes, of_group, strict=False)}
        for unused in of_group[len(primes) :]:
            unused.set_axis_off()
    for column in grid.T:
        lowest = [axes for axes in column if axes.axison][-1]
        lowest.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates])
        lowest.tick_params(axis="x", labelbottom=True, labelsize="small")
        lowest.set_xlabel("Learning rate")
    return canvas, panels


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
