"""A trial-order experiment's figure: corrected surprisal over the critical items, by condition."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style
from simreader.experiments.wording import measure_name, unit_of

_CAPTION = (
    "Mean {} in the disambiguating region, after a linear fit on trial number is taken out. "
    "Points are means over lists, and lines are logarithmic trends."
)


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    effects = effects.dropna(subset="residual")
    if effects.empty:
        return None
    by_point = effects.groupby(["label", "condition", "order"], sort=False)["residual"]
    means = by_point.agg(residual="mean", se="sem", n="size").reset_index()
    styles = style.line_styles(means["condition"].unique())
    canvas, panels = style.wrapped_panels(means["label"].nunique(), sharey=True)
    for axes, (label, rows) in zip(panels, means.groupby("label", sort=False), strict=True):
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
        axes.set(title=label, xlabel="Critical items read")
        axes.locator_params(axis="x", integer=True)
    canvas.supylabel(f"Residual {measure_name(spec.measure)} ({unit_of(spec.measure)})")
    style.add_legend(canvas, styles)
    return (
        canvas,
        means.sort_values(["label", "condition", "order"]),
        _CAPTION.format(measure_name(spec.measure)),
    )
