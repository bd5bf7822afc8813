"""A contrast's effect in snapshots, against the number of tokens that the model had read."""

from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.report import style
from simreader.report.contrast import (
    MEANS,
    by_items,
    corpus_panels,
    label_effect,
    summarise_effects,
)
from simreader.study.analysis_specs import ExposureFigure
from simreader.study.experiment_specs import SNAPSHOT_COLUMNS
from simreader.tables import read_noted_table


def draw_exposure(spec: ExposureFigure) -> None:
    effects, notes = read_noted_table(Path(spec.data))
    means = summarise_effects(effects, ["size", *SNAPSHOT_COLUMNS])
    if means.empty:
        return style.save_empty(spec, means, notes)
    sizes = " " + means["size"].astype(str) if means["size"].nunique() > 1 else ""
    shown = means.assign(line=means["architecture"] + sizes, millions=means["tokens"] / 1e6)
    colours = style.line_styles(shown["architecture"].unique())
    dashes = dict(zip(sorted(set(shown["size"]), reverse=True), cycle(["-", "--", ":", "-."])))
    styles = {
        line: colours[architecture] | {"ls": dashes[size], "ms": 2}
        for line, architecture, size in shown[["line", "architecture", "size"]].to_numpy()
    }

    def draw(axes: Any, panel: pd.DataFrame) -> None:
        for name, line in panel.groupby("line", sort=False):
            style.draw_band(axes, line, "millions", styles[name])
        ends = panel.groupby(["epoch", "phase"])["millions"].max()
        for (_, phase), start, end in zip(ends.index, ends.shift(), ends, strict=True):
            if phase % 2 == 0:
                axes.axvspan(start, end, color="0.93", lw=0, zorder=0)

    canvas = corpus_panels(by_items(shown), draw, "Tokens read (millions)")
    canvas.axes[0].set_xlim(left=0)
    label_effect(canvas, spec)
    style.add_legend(canvas, styles)
    caption = f"The effect in snapshots taken during training. {MEANS}"
    if means["phase"].max() > 1:
        caption += " In grey stretches the model reads the second text of its corpus's order."
    return style.save(spec, canvas, means, caption, notes)
