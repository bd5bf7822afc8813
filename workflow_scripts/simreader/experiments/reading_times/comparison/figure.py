"""Each model's held-out gain, pooled over its seeds."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.core.prose import listed
from simreader.experiments import style

from ..specs import ComparisonFigure

GAIN = "Held-out gain (nats for 1,000 rows)"


def panels_by(
    spec: ComparisonFigure, table: pd.DataFrame, **options: Any
) -> tuple[Canvas, list[tuple[Any, pd.DataFrame]]]:
    """A panel for each measure and group, with its rows."""
    by = list(spec.by)
    parts = list(table.groupby(by, sort=False)) if by else [((), table)]
    canvas, panels = style.wrapped_panels(len(parts), 2 if len(parts) == 4 else 3, **options)
    for axes, (levels, _) in zip(panels, parts, strict=True):
        axes.set_title(spec.look.phrases(dict(zip(by, levels, strict=True))))
    return canvas, [(axes, rows) for axes, (_, rows) in zip(panels, parts, strict=True)]


def draw_across(axes: Any, places: Any, points: pd.DataFrame, **look: Any) -> None:
    """Estimates with horizontal intervals."""
    axes.hlines(places, points["ci_low"], points["ci_high"], look["color"], lw=0.9)
    axes.plot(points["estimate"], places, ls="", **look)


def draw(spec: ComparisonFigure, gains: pd.DataFrame) -> style.Drawing:
    labels, styles = list(gains["label"].unique()), style.line_styles(gains["predictor"].unique())
    offsets, names = style.offsets(styles), [spec.look.name(each, "label") for each in labels]
    width = 7.0 if max(map(len, names)) > 25 else None
    options = {"height": 0.45 + 0.14 * len(labels) * len(styles) ** 0.5, "width": width}
    canvas, panels = panels_by(spec, gains, sharex=True, sharey=True, **options)
    for axes, panel in panels:
        axes.axvline(0, **style.ZERO)
        for name, points in panel.groupby("predictor", sort=False):
            draw_across(
                axes, points["label"].map(labels.index) + offsets[name], points, **styles[name]
            )
        axes.set_yticks(range(len(labels)), names)
        axes.set_ylim(len(labels) - 0.5, -0.5)
    canvas.supxlabel(GAIN)
    if len(styles) > 1:
        style.add_legend(canvas, {spec.look.term(name): look for name, look in styles.items()})
    caption = (
        f"The gain in log-likelihood from adding {listed(styles, 'or')} to "
        f"{listed(gains['controls'].unique(), 'or')}, on sentences that the regression had not "
        "seen. Points are means over seeds. Bars are 95% intervals over sentences and seeds. "
        "Models share the sentences, so only the table of differences says whether two differ."
    )
    return canvas, gains, caption
