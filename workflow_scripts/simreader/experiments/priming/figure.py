"""A priming experiment's figure: what adapting does, against the learning rate."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style
from simreader.experiments.wording import in_print

_CAPTION = (
    "Perplexity after adapting to primes of one structure. "
    "Geometric means over samples, ± one standard error. Shared words: the primes in the other "
    "structure. Shared syntax: new sentences in the primed one. Neither: new sentences in the "
    "other. Arrowheads at the top mark rates at which adaptation diverged off the scale."
)
HEADROOM = 3.0  # bits above the worst test without adaptation


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    effects = effects[~effects["test"].isin(["target syntax", "target neither"])]
    effects["surprisal"] = effects["surprisal"].fillna(np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        columns = {"se": ("surprisal", "sem"), "change": ("change", "mean")}
        cell = ["label", "prime", "test", "rate"]
        means = style.summarised(effects, cell, surprisal=("surprisal", "mean"), **columns)
        means["perplexity"] = np.exp2(means["surprisal"])
    labels, primes, rates = (list(means[name].unique()) for name in ("label", "prime", "rate"))
    styles = style.line_styles(means["test"].unique())
    offsets = style.offsets(styles)
    top = means.loc[means["rate"] == 0, "surprisal"].max() + HEADROOM
    canvas, grid = style.panels(len(labels), len(primes), sharex=True, sharey=True)
    for (label, prime, test), line in means.groupby(["label", "prime", "test"], sort=False):
        axes, look = grid[labels.index(label), primes.index(prime)], styles[test]
        places = line["rate"].map(rates.index) + offsets[test] / 2
        bits = line["surprisal"].where(line["surprisal"] <= top)
        se = line["se"].fillna(0).clip(upper=top)
        errors = [2**bits - 2 ** (bits - se), 2 ** (bits + se) - 2**bits]
        axes.errorbar(places, 2**bits, errors, elinewidth=0.7, **look)
        lost, arrow = places[bits.isna()] + offsets[test] / 2, look | {"marker": 6, "ms": 5}
        axes.plot(lost, [2**top] * len(lost), ls="", in_layout=False, **arrow)
        axes.set_title(f"{in_print(label)}, primed with {prime.replace('_', ' ')}")
    grid[0, 0].set_yscale("log")
    grid[0, 0].set_ylim(2 ** (means["surprisal"].min() - 0.3), 2 ** (top + 0.25))
    style.plain_log_ticks(grid[0, 0].yaxis)
    for axes in grid[-1]:
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates], fontsize=7)
        axes.set_xlabel("Learning rate")
    canvas.supylabel("Perplexity")
    style.add_legend(canvas, styles)
    return canvas, means, _CAPTION
