"""A trial-order experiment's figure: corrected surprisal over the critical items, by condition."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name, unit_of

_POINT = ("condition", "order")
_CAPTION = (
    "Mean {} in the disambiguating region, after a linear fit on trial number is taken out. "
    "Points are means over lists, and lines are logarithmic trends."
)


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    effects = effects.dropna(subset="residual")
    if effects.empty:
        return None
    apart = [n for n in dict.fromkeys(["label", *(spec.layout.panels or ())]) if n not in _POINT]
    by_point = effects.groupby([*apart, *_POINT], sort=False)["residual"]
    means = by_point.agg(residual="mean", se="sem", n="size").reset_index()
    styles = style.line_styles(means["condition"].unique())
    parts = means.groupby(apart, sort=False)
    canvas, panels = style.wrapped_panels(len(parts), sharey=True)
    for axes, (levels, rows) in zip(panels, parts, strict=True):
        axes.axhline(0, **style.ZERO)
        for condition, points in rows.sort_values("order").groupby("condition"):
            order, residual, count = points[["order", "residual", "n"]].to_numpy(float).T
            axes.plot(order, residual, ls="", ms=2.5, alpha=0.6, **styles[condition])
            if len(order) > 1:
                trend = np.polyval(
                    np.polyfit(np.log(order), residual, 1, w=count**0.5), np.log(order)
                )
                axes.plot(order, trend, color=styles[condition]["color"])
                means.loc[points.index, "trend"] = trend
        title = spec.look.phrases(dict(zip(apart, levels, strict=True)))
        axes.set(title=title, xlabel="Critical items read")
        axes.locator_params(axis="x", integer=True)
    canvas.supylabel(f"Residual {measure_name(spec.measure)} ({unit_of(spec.measure)})")
    style.add_legend(canvas, styles, "condition")
    return (
        canvas,
        means.sort_values([*apart, *_POINT]),
        _CAPTION.format(measure_name(spec.measure)),
    )
