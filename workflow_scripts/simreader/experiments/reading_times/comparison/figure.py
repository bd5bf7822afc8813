"""The figure of each model's held-out ΔLogLik, pooled over its seeds."""

from typing import Any

import pandas as pd

from simreader.core.prose import listed
from simreader.experiments import style

from ..panels import make_panels
from ..specs import PanelledFigure

DELTA_LOGLIK_LABEL = "Held-out gain (nats for 1,000 rows)"


def draw(spec: PanelledFigure, pooled: pd.DataFrame) -> style.Drawing:
    """Draw a row for each model and a colour for each measure that it adds."""
    labels = list(pooled["label"].unique())
    names = [spec.look.name(label, "label") for label in labels]
    styles = style.line_styles(pooled["predictor"].unique())
    offsets = style.offsets(styles)
    has_long_names = max(map(len, names)) > 25
    canvas, panels = make_panels(
        spec,
        pooled,
        sharex=True,
        sharey=True,
        height=0.45 + 0.14 * len(labels) * len(styles) ** 0.5,
        width=7.0 if has_long_names else None,
    )
    for axes, rows in panels:
        axes.axvline(0, **style.ZERO)
        for predictor, points in rows.groupby("predictor", sort=False):
            heights = points["label"].map(labels.index) + offsets[predictor]
            draw_horizontal_intervals(axes, heights, points, **styles[predictor])
        axes.set_yticks(range(len(labels)), names)
        axes.set_ylim(len(labels) - 0.5, -0.5)
    canvas.supxlabel(DELTA_LOGLIK_LABEL)
    if len(styles) > 1:
        legend = {spec.look.term(term): line_style for term, line_style in styles.items()}
        style.add_legend(canvas, legend)
    caption = (
        f"The gain in log-likelihood from adding {listed(styles, 'or')} to "
        f"{listed(pooled['controls'].unique(), 'or')}, on sentences that the regression had not "
        "seen. Points are means over seeds. Bars are 95% intervals over sentences and seeds. "
        "Models share the sentences, so only the table of differences says whether two differ."
    )
    return canvas, pooled, caption


def draw_horizontal_intervals(
    axes: Any, heights: Any, points: pd.DataFrame, **line_style: Any
) -> None:
    """Draw each row's `estimate` at its height, on a line from `ci_low` to `ci_high`."""
    axes.hlines(heights, points["ci_low"], points["ci_high"], line_style["color"], lw=0.9)
    axes.plot(points["estimate"], heights, ls="", **line_style)
