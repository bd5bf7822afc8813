"""A contrast's effect in people's reading times, above the same effect in models."""

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.experiments.wording import effect_name, measure_name, unit_of

from .figure import against_corpus, by_items, summarise_effects
from .plan import PeopleFigure

_CAPTION = (
    "Above: the mixed model's estimate for people, with its 95% interval. Below: the models' means "
    "over sizes, seeds and items, ± one standard error over items. The units differ, and so may "
    "the items: compare signs."
)


def draw(spec: PeopleFigure, effects: pd.DataFrame) -> style.Drawing:
    fits, _ = read_noted_table(spec.fit, ["people"])
    means = summarise_effects(effects, within=())
    people = fits[fits["term"] == "contrast"].reindex(
        columns=["people", "language", "estimate", "se", "ci_low", "ci_high"]
    )
    if people.empty:
        return None
    people = people.astype({"people": object}).fillna({"people": "people"})
    columns, styles = by_items(means), style.line_styles(means["architecture"].unique())
    canvas, grid = style.panels(2, len(columns), sharey="row")
    for (above, below), (title, panel) in zip(grid.T, columns, strict=True):
        shown = people
        if "language" in panel:
            shown = people[people["language"].isna() | people["language"].isin(panel["language"])]
        margin = shown["ci_high"] - shown["estimate"]
        above.axhline(0, **style.ZERO)
        above.errorbar(range(len(shown)), shown["estimate"], margin, fmt="ko", capsize=2)
        above.set_xticks(range(len(shown)), shown["people"])
        above.set(xlim=(-0.5, max(1, len(shown)) - 0.5), title=title)
        against_corpus(below, panel, styles)
    grid[0, 0].set_ylabel("People (log ms)")
    grid[1, 0].set_ylabel(f"Models ({unit_of(spec.measure)})")
    style.add_legend(canvas, styles)
    data = pd.concat([people.rename(columns={"estimate": "effect"}), means])
    effect = f"{effect_name(spec.effect)}, for models in {measure_name(spec.measure)}"
    caption = f"The effect is {effect}. {_CAPTION}"
    return canvas, data, caption
