"""A reading-time experiment's figures: perplexities, and the regressions' coefficients."""

from pathlib import Path

import numpy as np
import pandas as pd

from simreader.report import style
from simreader.study.experiment_specs import PerplexityFigure, ReadingFigure
from simreader.tables import read_noted_table, write_table


def draw_perplexity(spec: PerplexityFigure) -> None:
    table, notes = read_noted_table(Path(spec.data))
    if table.empty:
        return style.save_empty(spec, table, notes)
    measures = ["perplexity", "perplexity_known_to_all", "share_unknown"]
    means = table.groupby(["label", "texts", "reading"], sort=False)[measures].mean().reset_index()
    labels, styles = list(means["label"].unique()), style.line_styles(means["reading"].unique())
    canvas, panels = style.wrapped_panels(len(labels), sharey=True)
    for axes, (label, rows) in zip(panels, means.groupby("label", sort=False), strict=True):
        texts = list(rows["texts"].unique())
        for offset, (reading, bars) in zip(
            (-0.19, 0.19), rows.groupby("reading", sort=False), strict=True
        ):
            # Higher perplexities than this tell of divergence, and would flatten all other bars.
            heights = bars["perplexity"].fillna(np.inf).clip(upper=10 * means["perplexity"].min())
            drawn = axes.bar(
                np.arange(len(texts)) + offset, heights, 0.36, color=styles[reading]["color"]
            )
            axes.bar_label(drawn, [f"{each:.4g}" for each in bars["perplexity"]], fontsize=6)
        axes.set_xticks(range(len(texts)), texts)
        axes.set_title(f"{label} ({rows['share_unknown'].iloc[0]:.0%} of words unknown)")
        axes.margins(y=0.1)
    canvas.supylabel("Perplexity")
    style.add_legend(
        canvas, {key: {"color": look["color"], "lw": 6} for key, look in styles.items()}
    )
    caption = (
        "Perplexity with fixed weights, and while adapting through all texts or one genre. "
        "An unknown word counts as one token, <unk>."
    )
    wide = style.side_by_side(means, ["texts", "reading"], "label", measures)
    return style.save(spec, canvas, wide, caption, notes)


def draw_coefficients(spec: ReadingFigure) -> None:
    read = {name: read_noted_table(Path(path)) for name, path in spec.fits}
    notes = next(iter(read.values()))[1]
    fits = pd.concat([table.assign(fit=name) for name, (table, _) in read.items()]).reset_index(
        drop=True
    )
    fits["label"] = fits.get("label", "all models")
    if "model" in fits and (fits.groupby("label")["model"].nunique() > 1).any():
        fits["label"] = (
            fits["label"].astype(str) + " " + fits["model"].str.extract(r"(seed\d+)")[0].fillna("")
        )
    others = [name for name in spec.by if name not in ("label", "model") and name in fits]
    fits["rows"] = [", ".join(map(str, row)) for row in fits[others].to_numpy()]
    fits = fits[fits["term"].notna() & (fits["term"] != "(Intercept)")]
    measures = [name for name in ("estimate", "se", "t", "p", "chisq", "chisq_p") if name in fits]
    wide = style.side_by_side(fits, [*others, "fit", "term"], "label", measures)
    write_table(spec.table("side-by-side"), wide, notes)
    if fits.empty:
        return style.save_empty(spec, fits, notes)

    terms, groups = list(fits["term"].unique()), list(fits["rows"].unique())
    styles = style.line_styles(fits["label"].unique())
    offsets = style.offsets(styles)
    canvas, grid = style.panels(
        len(groups), len(read), height=0.5 + 0.28 * len(terms), sharex=True, sharey=True
    )
    for (group, fit, label), points in fits.groupby(["rows", "fit", "label"], sort=False):
        axes = grid[groups.index(group), list(read).index(fit)]
        places = points["term"].map(terms.index) + offsets[label]
        margin = points["ci_high"] - points["estimate"]
        axes.errorbar(points["estimate"], places, xerr=margin, ls="", **styles[label])
        axes.set_title(f"{group}\n{fit}".strip())
    for axes in grid.flat:
        axes.axvline(0, **style.ZERO)
        axes.set_yticks(range(len(terms)), terms)
        axes.set_ylim(len(terms) - 0.5, -0.5)
    for axes in grid[-1]:
        axes.set_xlabel(f"{spec.unit} for one standard deviation")
    style.add_legend(canvas, styles)
    shown = fits[["label", *others, "fit", "term", "estimate", "ci_low", "ci_high", "converged"]]
    caption = "Fixed effects on reading times, with 95% intervals." + (
        "" if fits["converged"].all() else " Not all fits converged."
    )
    return style.save(spec, canvas, shown, caption, notes)
