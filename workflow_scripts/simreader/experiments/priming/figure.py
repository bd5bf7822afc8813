"""A priming experiment's figure: what adapting does, against the learning rate."""

import numpy as np
import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import measure_name, unit_of

from .plan import PrimingFigure

_CAPTION = (
    "{} after adapting to primes of one structure. {} over samples and seeds. Bars are for the "
    "change from rate 0, and are {}. Shared words: the primes in the other structure. Shared "
    "syntax: new sentences in the primed one. Neither: new sentences in the other. Arrowheads at "
    "the top mark rates at which adaptation diverged off the scale."
)
HEADROOM = 3.0  # bits above the worst test without adaptation


def with_intervals(
    spec: PrimingFigure, means: pd.DataFrame, cell: list[str]
) -> tuple[pd.DataFrame, str]:
    """Add the fit's estimate and interval to each cell's row. Returns words for the caption too."""
    fits, columns = read_noted_table(spec.fit, spec.labels)[0], ["estimate", "ci_low", "ci_high"]
    fits = fits[fits["term"].eq("(Intercept)") & fits["converged"].eq(True)]
    if not set(cell) <= set(fits) or fits.duplicated(cell).any():
        words = "left out, since the study's fit has other rows than the figure"
        return means.assign(**dict.fromkeys(columns, np.nan)), words
    fits = fits[[*cell, *columns]].astype({"rate": float})
    return means.astype({"rate": float}).merge(
        fits, "left", cell
    ), "95% intervals over items and seeds"


def draw(spec: PrimingFigure, effects: pd.DataFrame) -> style.Drawing:
    """Surprisal is shown as perplexity, and any other measure as it is."""
    effects = effects[~effects["test"].isin(["target syntax", "target neither"])]
    measure, is_plain = spec.measure, spec.measure != "surprisal"
    shown = np.positive if is_plain else np.exp2
    effects[measure] = effects[measure].fillna(np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        columns = {measure: (measure, "mean"), "se": (measure, "sem"), "change": ("change", "mean")}
        means = style.summarised(effects, ["label", "prime", "test", "rate"], **columns)
        means = means if is_plain else means.assign(perplexity=shown(means[measure]))
    means, source = with_intervals(spec, means, ["label", "prime", "test", "rate"])
    labels, primes, rates = (list(means[name].unique()) for name in ("label", "prime", "rate"))
    styles = style.line_styles(means["test"].unique())
    offsets = style.offsets(styles)
    rates.sort()
    top = means.loc[means["rate"] == 0, measure].max() + HEADROOM
    top = means[measure].where(np.isfinite).max() if is_plain else top
    canvas, grid = style.panels(len(labels), len(primes), sharex=True, sharey=True)
    for (label, prime, test), line in means.groupby(["label", "prime", "test"], sort=False):
        line = line.sort_values("rate")
        axes, look = grid[labels.index(label), primes.index(prime)], styles[test]
        places = line["rate"].map(rates.index) + offsets[test] / 2
        bits, before = line[measure].where(line[measure] <= top), line[measure] - line["change"]
        ends = (
            line[["ci_low", "ci_high"]].add(before.where(bits.notna()), axis=0).clip(upper=top + 1)
        )
        points = shown(ends.assign(mean=bits))
        style.draw_bars(axes, places.to_numpy(float), points, "mean", ls="-", **look)
        lost, arrow = places[bits.isna()] + offsets[test] / 2, look | {"marker": 6, "ms": 5}
        axes.plot(lost, [shown(top)] * len(lost), ls="", in_layout=False, **arrow)
        axes.set_title(spec.look.phrases({"label": label, "prime": prime}))
    for axes in grid[-1]:
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates], fontsize="small")
        axes.set_xlabel("Learning rate")
    style.add_legend(canvas, styles)
    if is_plain:
        name = measure_name(measure).capitalize()
        canvas.supylabel(f"{name} ({unit_of(measure)} a word)")
        return canvas, means, _CAPTION.format(name, "Means", source)
    grid[0, 0].set_yscale("log")
    grid[0, 0].set_ylim(2 ** (means[measure].min() - 0.3), 2 ** (top + 0.25))
    style.plain_log_ticks(grid[0, 0].yaxis)
    canvas.supylabel("Perplexity")
    return canvas, means, _CAPTION.format("Perplexity", "Geometric means", source)
