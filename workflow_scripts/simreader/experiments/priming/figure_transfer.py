"""Priming within the primes' language, and across to another."""

import pandas as pd

from simreader.experiments import style
from simreader.figures.units import measure_name, unit_of

from . import figure
from .plan import PrimingFigure

_CAPTION = (
    "How much lower the {} of new sentences is after primes of their own structure than after the "
    "same primes in the other, averaged over the two structures. Points are means over samples and "
    "seeds, and bars are {}. Rates at which adaptation diverged are left out."
)
_LANGUAGES = {"shared syntax": "the primes' language", "target syntax": "the other language"}


def draw(spec: PrimingFigure, effects: pd.DataFrame) -> style.Drawing:
    rows = effects[effects["test"].isin(_LANGUAGES) & (effects["rate"] > 0)]
    cell = ["label", "test", "rate"]
    before = (
        effects[effects["rate"] == 0]
        .groupby(["model", "prime", "sample", "test"])["surprisal"]
        .first()
    )
    rise = rows["surprisal"] - rows.join(before, before.index.names, rsuffix="_0")["surprisal_0"]
    is_sound = (rise < figure.HEADROOM).groupby([rows[name] for name in cell]).transform("all")
    by_sample = rows[is_sound].groupby([*cell, "sample"], sort=False)["priming"].mean()
    means = by_sample.groupby(cell, sort=False).agg(priming="mean", se="sem").reset_index()
    if means.empty:
        return None
    means, source = figure.with_intervals(spec, means, cell)
    rates, labels = sorted(rows["rate"].unique()), means["label"].unique()
    styles = style.line_styles(labels)
    offsets = style.offsets(styles)
    canvas, grid = style.panels(1, len(_LANGUAGES), height=1.6, sharex=True, sharey=True)
    for axes, (test, title) in zip(grid[0], _LANGUAGES.items(), strict=True):
        axes.axhline(0, **style.ZERO)
        for label, line in (
            means[means["test"] == test].sort_values("rate").groupby("label", sort=False)
        ):
            places = line["rate"].map(rates.index) + offsets[label] / 3
            style.draw_bars(axes, places.to_numpy(float), line, "priming", ls="-", **styles[label])
        axes.set_xticks(range(len(rates)), [f"{rate:g}" for rate in rates])
        axes.set(title=f"Tested in {title}", xlabel="Learning rate")
    unit = "token" if spec.measure == "surprisal" else "word"
    canvas.supylabel(f"Priming ({unit_of(spec.measure)} a {unit})")
    style.add_legend(canvas, styles, "label")
    return canvas, means, _CAPTION.format(measure_name(spec.measure), source)
