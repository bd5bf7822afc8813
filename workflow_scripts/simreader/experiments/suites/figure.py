"""The figure of test suites: each model's accuracy on each."""

import pandas as pd

from simreader.experiments import Figure, style
from simreader.experiments.wording import measure_name


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    effects["unknown"], cell = effects["unknown_words"].notna(), ["label", "model", "suite"]
    columns = {"accuracy": ("correct", "mean"), "se": ("correct", "sem")}
    columns |= {"items": ("correct", "size"), "share_unknown": ("unknown", "mean")}
    spare = {"formula": "correct ~ 1", "by": tuple(cell), "mean_of": "correct", "chance": "chance"}
    means = style.summarised(effects, cell, **columns, chance=("chance", "mean"))
    means, source = style.with_intervals(spec, means, effects, cell, **spare)
    suites, styles = list(means["suite"].unique()), style.line_styles(means["label"].unique())
    offsets = style.offsets(means["model"].unique())
    height = 0.5 + (0.08 + 0.05 * min(len(offsets), 12)) * len(suites)
    canvas, grid = style.panels(1, 1, height, width=6.5)
    axes = grid[0, 0]
    for (label, model), rows in means.groupby(cell[:2], sort=False):
        places = rows["suite"].map(suites.index) + offsets[model]
        axes.hlines(places, rows["ci_low"], rows["ci_high"], styles[label]["color"], lw=0.9)
        axes.plot(rows["accuracy"], places, ls="", **styles[label])
    for place, chance in enumerate(means.groupby("suite", sort=False)["chance"].first()):
        axes.plot([chance] * 2, [place - 0.45, place + 0.45], **style.ZERO)
    axes.set_yticks(range(len(suites)), [spec.look.name(each, "suite") for each in suites])
    axes.set(xlim=(-0.03, 1.03), ylim=(len(suites) - 0.5, -0.5))
    axes.set_xlabel("Share of items whose predictions all hold")
    style.add_legend(canvas, styles, "label")
    caption = (
        f"Each point is a model, and dashes mark chance. Bars are {source}. The table of "
        f"predictions has each one apart. In {effects['unknown'].mean():.0%} of the answers, "
        "the item has a word that the model does not know. "
        f"Predictions are judged on {measure_name(spec.measure)}."
    )
    return canvas, means, caption
