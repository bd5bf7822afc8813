"""The figure of test suites: each group's accuracy on each."""

import pandas as pd

from simreader.experiments import Figure, style
from simreader.figures.units import measure_name
from simreader.stats.fits import pooled_estimates
from simreader.stats.specs import Fit


def _accuracies(spec: Figure, effects: pd.DataFrame) -> pd.DataFrame:
    """Return each group's accuracy on each suite, as the default fit gives it."""
    fit = Fit(
        study=spec.study,
        name=spec.name,
        notes=(),
        data=spec.data,
        formula="correct ~ 1",
        by=("label", "model", "suite"),
        where=(),
        reference=(),
        reml=True,
        place="",
        chance="chance",
    )
    table = pooled_estimates(fit, effects).rename(columns={"estimate": "accuracy", "n": "items"})
    return table[
        ["label", "suite", "accuracy", "se", "ci_low", "ci_high", "items", "seeds", "chance"]
    ]


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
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
