"""A trial-order experiment's figure: corrected surprisal over the critical items, by condition."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name, measure_unit

_POINT_KEY = ("condition", "order")  # These columns identify a point within a panel.
_CAPTION = (
    "Mean {measure} in the disambiguating region, after a linear fit on trial number is taken out. "
    "Points are means over lists, and lines are logarithmic trends."
)


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    """Draw a panel for each group, with each condition's mean residuals and their trend."""
    effects = effects.dropna(subset="residual")
    if effects.empty:
        return None
    panel_key = _panel_columns(spec)
    by_point = effects.groupby([*panel_key, *_POINT_KEY], sort=False)["residual"]
    means = by_point.agg(residual="mean", se="sem", n="size").reset_index()
    styles = style.line_styles(means["condition"].unique())

    by_panel = means.groupby(panel_key, sort=False)
    canvas, panels = style.wrapped_panels(len(by_panel), sharey=True)
    for axes, (levels, rows) in zip(panels, by_panel, strict=True):
        axes.axhline(0, **style.ZERO)
        for condition, points in rows.sort_values("order").groupby("condition"):
            order = points["order"].to_numpy(float)
            residuals = points["residual"].to_numpy(float)
            axes.plot(order, residuals, ls="", ms=2.5, alpha=0.6, **styles[condition])
            if len(points) > 1:
                trend = _logarithmic_trend(order, residuals, counts=points["n"].to_numpy(float))
                axes.plot(order, trend, color=styles[condition]["color"])
                means.loc[points.index, "trend"] = trend
        title = spec.look.phrases(dict(zip(panel_key, levels, strict=True)))
        axes.set(title=title, xlabel="Critical items read")
        axes.locator_params(axis="x", integer=True)

    measure = measure_name(spec.measure)
    canvas.supylabel(f"Residual {measure} ({measure_unit(spec.measure)})")
    style.add_legend(canvas, styles, "condition")
    return canvas, means.sort_values([*panel_key, *_POINT_KEY]), _CAPTION.format(measure=measure)


def _panel_columns(spec: Figure) -> list[str]:
    """Return the columns whose values get a panel each: `label`, and any that the study adds."""
    columns = dict.fromkeys(["label", *(spec.layout.panels or ())])
    return [column for column in columns if column not in _POINT_KEY]


def _logarithmic_trend(order: np.ndarray, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Fit a line to the means over log order, weighted by their counts, and return its values."""
    log_order = np.log(order)
    # numpy applies the weights before it squares the residuals.
    line = np.polyfit(log_order, means, deg=1, w=np.sqrt(counts))
    return np.polyval(line, log_order)
