"""The figure of test suites: each model's accuracy on each."""

import pandas as pd

from simreader.experiments import Figure, style
from simreader.experiments.wording import measure_name


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    effects["unknown"] = effects["unknown_words"].notna()
    by_item = effects.groupby(["label", "suite", "item"], sort=False)[["correct", "unknown"]].mean()
    columns = {"accuracy": ("correct", "mean"), "se": ("correct", "sem")}
    columns |= {"items": ("correct", "size"), "share_unknown": ("unknown", "mean")}
    means = style.summarised(by_item, ["label", "suite"], **columns)
    suites, styles = list(means["suite"].unique()), style.line_styles(means["label"].unique())
    canvas, grid = style.panels(
        1, 1, height=0.5 + (0.08 + 0.05 * len(styles)) * len(suites), width=6.5
    )
    axes, offsets = grid[0, 0], style.offsets(styles)
    for label, rows in means.groupby("label", sort=False):
        places = rows["suite"].map(suites.index) + offsets[label]
        axes.errorbar(rows["accuracy"], places, xerr=rows["se"], ls="", **styles[label])
    axes.set_yticks(range(len(suites)), suites)
    axes.set(xlim=(-0.03, 1.03), ylim=(len(suites) - 0.5, -0.5))
    axes.set_xlabel("Share of items whose predictions all hold")
    axes.grid(axis="x", color="0.9")
    style.add_legend(canvas, styles)
    caption = (
        f"± one standard error over items. The table of predictions has each one apart. "
        f"In {effects['unknown'].mean():.0%} of the answers, "
        "the item has a word that the model does not know. "
        f"Predictions are judged on {measure_name(spec.measure)}."
    )
    return canvas, means, caption
