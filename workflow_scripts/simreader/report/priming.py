"""A priming experiment's figures: what adapting does, against the learning rate."""

from pathlib import Path

import numpy as np

from simreader.report import style
from simreader.study.analysis_specs import TransferFigure
from simreader.study.experiment_specs import PrimingFigure
from simreader.tables import read_noted_table

_CAPTION = (
    "Perplexity after adapting to primes of one structure. "
    "Geometric means over samples, ± one standard error. Shared words: the primes in the other "
    "structure. Shared syntax: new sentences in the primed one. Neither: new sentences in the "
    "other. Arrowheads at the top mark rates at which adaptation diverged off the scale."
)
_TRANSFER = (
    "How much less surprising new sentences are after primes of their own structure than after the "
    "same primes in the other, averaged over the two structures. Means over samples, ± one "
    "standard error. Rates at which adaptation diverged are left out."
)
_LANGUAGES = {"shared syntax": "the primes' language", "target syntax": "the other language"}
_HEADROOM = 3.0  # bits above the worst test without adaptation


def draw_priming(spec: PrimingFigure) -> None:
    effects, notes = read_noted_table(Path(spec.data))
    effects = effects[~effects["test"].isin(["target syntax", "target neither"])]
    if effects.empty:
        return style.save_empty(spec, effects, notes)
    effects["surprisal"] = effects["surprisal"].fillna(np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        means = (
            effects.groupby(["label", "prime", "test", "rate"], sort=False)
            .agg(
                surprisal=("surprisal", "mean"), se=("surprisal", "sem"), change=("change", "mean")
            )
            .reset_index()
        )
        means["perplexity"] = np.exp2(means["surprisal"])
    labels, primes, rates = (list(means[name].unique()) for name in ("label", "prime", "rate"))
    styles = style.line_styles(means["test"].unique())
    offsets = style.offsets(styles)
    top = means.loc[means["rate"] == 0, "surprisal"].max() + _HEADROOM
    canvas, grid = style.panels(len(labels), len(primes), sharex=True, sharey=True)
    for (label, prime, test), line in means.groupby(["label", "prime", "test"], sort=False):
        axes, look = grid[labels.index(label), primes.index(prime)], styles[test]
        places = line["rate"].map(rates.index) + offsets[test] / 2
        bits, se = (
            line["surprisal"].where(line["surprisal"] <= top),
            line["se"].fillna(0).clip(upper=top),
        )
        errors = [2**bits - 2 ** (bits - se), 2 ** (bits + se) - 2**bits]
        axes.errorbar(places, 2**bits, errors, elinewidth=0.7, **look)
        axes.plot(
            places[bits.isna()] + offsets[test] / 2,
            [2**top] * bits.isna().sum(),
            ls="",
            marker=6,
            ms=5,
            color=look["color"],
            in_layout=False,
        )
        axes.set_title(f"{style.in_print(label)}, primed with {prime.replace('_', ' ')}")
    grid[0, 0].set_yscale("log")
    grid[0, 0].set_ylim(2 ** (means["surprisal"].min() - 0.3), 2 ** (top + 0.25))
    style.plain_log_ticks(grid[0, 0].yaxis)
    for axes in grid[-1]:
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates], fontsize=7)
        axes.set_xlabel("Learning rate")
    canvas.supylabel("Perplexity")
    style.add_legend(canvas, styles)
    return style.save(spec, canvas, means, _CAPTION, notes)


def draw_transfer(spec: TransferFigure) -> None:
    effects, notes = read_noted_table(Path(spec.data))
    rows = effects[effects["test"].isin(_LANGUAGES) & (effects["rate"] > 0)]
    cell = ["label", "test", "rate"]
    is_sound = (rows["change"] < _HEADROOM).groupby([rows[name] for name in cell]).transform("all")
    by_sample = rows[is_sound].groupby([*cell, "sample"], sort=False)["priming"].mean()
    means = by_sample.groupby(cell, sort=False).agg(priming="mean", se="sem").reset_index()
    if means.empty:
        return style.save_empty(spec, means, notes)
    rates, labels = sorted(rows["rate"].unique()), means["label"].unique()
    styles = style.line_styles(labels)
    offsets = style.offsets(styles)
    canvas, grid = style.panels(1, len(_LANGUAGES), height=1.6, sharex=True, sharey=True)
    for axes, (test, title) in zip(grid[0], _LANGUAGES.items(), strict=True):
        axes.axhline(0, **style.ZERO)
        for label, line in means[means["test"] == test].groupby("label", sort=False):
            places = line["rate"].map(rates.index) + offsets[label] / 3
            axes.errorbar(places, line["priming"], line["se"], elinewidth=0.7, **styles[label])
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates])
        axes.set(title=f"Tested in {title}", xlabel="Learning rate")
    canvas.supylabel("Priming (bits a token)")
    style.add_legend(canvas, styles)
    return style.save(spec, canvas, means, _TRANSFER, notes)
