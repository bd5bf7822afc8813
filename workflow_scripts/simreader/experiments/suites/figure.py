"""The figure of test suites: each group's accuracy on each."""

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import measure_name
from simreader.stats.fits import pooled_estimates

from .plan import SuiteFigure


def _accuracies(spec: SuiteFigure, effects: pd.DataFrame) -> pd.DataFrame:
    """Return each group's accuracy on each suite, as the default fit gives it."""
    if spec.fitted:
        in_order = effects[["label", "suite"]].drop_duplicates()
        estimates = in_order.merge(read_noted_table(spec.fitted)[0])
    else:
        estimates = pooled_estimates(spec.default_fit, effects)
    table = estimates.rename(columns={"estimate": "accuracy", "n": "items"})
    return table[
        ["label", "suite", "accuracy", "se", "ci_low", "ci_high", "items", "seeds", "chance"]
    ]


def draw(spec: SuiteFigure, effects: pd.DataFrame) -> style.Drawing:
    if effects.empty:
        return None
    means = _accuracies(spec, effects)
    suites, styles = list(means["suite"].unique()), style.line_styles(means["label"].unique())
    offsets = style.offsets(styles)
    height = 0.5 + (0.08 + 0.05 * min(len(offsets), 12)) * len(suites)
    canvas, grid = style.panels(1, 1, height, width=6.5)
    axes = grid[0, 0]
    for label, rows in means.groupby("label", sort=False):
        places = rows["suite"].map(suites.index) + offsets[label]
        axes.hlines(places, rows["ci_low"], rows["ci_high"], styles[label]["color"], lw=0.9)
        axes.plot(rows["accuracy"], places, ls="", **styles[label])
    for place, chance in enumerate(means.groupby("suite", sort=False)["chance"].first()):
        axes.plot([chance] * 2, [place - 0.45, place + 0.45], **style.ZERO)
    axes.set_yticks(range(len(suites)), [spec.look.name(suite, "suite") for suite in suites])
    axes.set(xlim=(-0.03, 1.03), ylim=(len(suites) - 0.5, -0.5))
    axes.set_xlabel("Share of items whose predictions all hold")
    style.add_legend(canvas, styles, "label")
    caption = (
        "Each point is a mean over seeds, and dashes mark chance. Bars are 95% intervals over "
        f"items and seeds. Predictions are judged on {measure_name(spec.measure)}, and the table "
        "of predictions has each one apart. The table of coverage counts what was left out."
    )
    return canvas, means, caption
