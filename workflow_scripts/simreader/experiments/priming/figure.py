"""A priming experiment's figure: what adapting does, against the learning rate."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style
from simreader.experiments.wording import measure_name, unit_of

_CAPTION = (
    "{} after adapting to primes of one structure. {} over samples. Bars are for the change from "
    "rate 0, and are {}. Shared words: the primes in the other structure. Shared syntax: new "
    "sentences in the primed one. Neither: new sentences in the other. Arrowheads at the top mark "
    "rates at which adaptation diverged off the scale."
)
HEADROOM = 3.0  # bits above the worst test without adaptation


def formula(rows: pd.DataFrame, _: object, response: str = "change") -> str:
    """Seeds read the same samples."""
    is_crossed = min(rows["model"].nunique(), rows["sample"].nunique()) > 1
    return f"{response} ~ 1{' + (1 | model) + (1 | sample)' * is_crossed}"


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    """Surprisal is shown as perplexity, and any other measure as it is."""
    effects = effects[~effects["test"].isin(["target syntax", "target neither"])]
    measure, is_plain = spec.measure, spec.measure != "surprisal"
    shown = np.positive if is_plain else np.exp2
    effects[measure] = effects[measure].fillna(np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        columns = {measure: (measure, "mean"), "se": (measure, "sem"), "change": ("change", "mean")}
        means = style.summarised(effects, ["label", "prime", "test", "rate"], **columns)
        means = means if is_plain else means.assign(perplexity=shown(means[measure]))
    cell, adapted = ["label", "prime", "test", "rate"], effects[effects["rate"] > 0]
    adapted = adapted[
        np.isfinite(adapted["change"]).groupby([adapted[c] for c in cell]).transform("all")
    ]
    spare = {"default": f"{__name__}:formula", "by": tuple(cell), "mean_of": "change"}
    means, source = style.with_intervals(spec, means, adapted, cell, **spare)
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
