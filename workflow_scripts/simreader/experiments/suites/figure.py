"""The figure of test suites: each group's accuracy on each."""

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import measure_name
from simreader.stats.fits import pooled_estimates

from .plan import SuiteFigure

_COLUMNS = ["label", "suite", "accuracy", "se", "ci_low", "ci_high", "items", "seeds", "chance"]
_CAPTION = (
    "Each point is a mean over seeds, and dashes mark chance. Bars are 95% intervals over items "
    "and seeds. Predictions are judged on {measure}, and the table of predictions has each one "
    "apart. The table of coverage counts what was left out."
)


def draw(spec: SuiteFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw a row for each suite, with each group's accuracy and a dash at chance."""
    if effects.empty:
        return None
    accuracies = _accuracies(spec, effects)
    suites = list(accuracies["suite"].unique())
    styles = style.line_styles(accuracies["label"].unique())
    offsets = style.offsets(styles)
    row_height = 0.08 + 0.05 * min(len(styles), 12)  # in inches
    canvas, grid = style.panels(1, 1, height=0.5 + row_height * len(suites), width=6.5)
    axes = grid[0, 0]

    for label, rows in accuracies.groupby("label", sort=False):
        positions = rows["suite"].map(suites.index) + offsets[label]
        colour = styles[label]["color"]
        axes.hlines(positions, rows["ci_low"], rows["ci_high"], colors=colour, lw=0.9)
        axes.plot(rows["accuracy"], positions, ls="", **styles[label])
    chances = accuracies.groupby("suite", sort=False)["chance"].first()
    for position, chance in enumerate(chances):
        axes.plot([chance, chance], [position - 0.45, position + 0.45], **style.ZERO)

    axes.set_yticks(range(len(suites)), [spec.look.name(suite, "suite") for suite in suites])
    # The vertical axis runs downwards, so that the first suite is at the top.
    axes.set(xlim=(-0.03, 1.03), ylim=(len(suites) - 0.5, -0.5))
    axes.set_xlabel("Share of items whose predictions all hold")
    style.add_legend(canvas, styles, "label")
    return canvas, accuracies, _CAPTION.format(measure=measure_name(spec.measure))


def _accuracies(spec: SuiteFigure, effects: pd.DataFrame) -> pd.DataFrame:
    """Return each group's accuracy on each suite, as the default fit gives it."""
    if spec.fitted:
        fit, _ = read_noted_table(spec.fitted)
        # The effects are in the order that the study asks for, and the merge keeps it.
        estimates = effects[["label", "suite"]].drop_duplicates().merge(fit)
    else:
        estimates = pooled_estimates(spec.default_fit, effects)
    return estimates.rename(columns={"estimate": "accuracy", "n": "items"})[_COLUMNS]
