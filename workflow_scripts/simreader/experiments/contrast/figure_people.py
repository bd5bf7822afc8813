"""A contrast's effect in people's reading times, above the same effect in models."""

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.experiments.wording import effect_name, measure_name, response_unit, unit_of

from .figure import against_corpus, by_items, summarise_effects
from .plan import PeopleFigure


def draw(spec: PeopleFigure, effects: pd.DataFrame) -> style.Drawing:
    fits, _ = read_noted_table(spec.fit, ["people"])
    means = summarise_effects(effects, within=())
    wanted = [
        "people",
        "language",
        "estimate",
        "se",
        "ci_low",
        "ci_high",
        *["region"] * ("region" in fits),
    ]
    people = fits[fits["term"] == "contrast"].reindex(columns=wanted)
    if people.empty:
        return None
    people = people.astype({"people": object}).fillna({"people": "people"})
    regions = people.get("region", pd.Series(None, people.index))
    columns = [
        (title, _beside(people, regions, panel, means), panel) for title, panel in by_items(means)
    ]
    if means["region"].nunique() > 1 and not regions.isin(means["region"]).all():
        columns.append(("region not stated", people[~regions.isin(means["region"])], means[:0]))
    styles = style.line_styles(means["architecture"].unique())
    canvas, grid = style.panels(2, len(columns), sharey="row")
    for (above, below), (title, shown, panel) in zip(grid.T, columns, strict=True):
        margin = shown["ci_high"] - shown["estimate"]
        above.axhline(0, **style.ZERO)
        above.errorbar(range(len(shown)), shown["estimate"], margin, fmt="ko", capsize=2)
        above.set_xticks(range(len(shown)), shown["people"])
        above.set(xlim=(-0.5, max(1, len(shown)) - 0.5), title=title)
        if shown.empty:
            above.set_xlabel("no times")
        against_corpus(below, panel, styles) if len(panel) else below.set_axis_off()
    grid[0, 0].set_ylabel(f"People ({response_unit(fits['formula'].iloc[0])})")
    grid[1, 0].set_ylabel(f"Models ({unit_of(spec.measure)})")
    style.add_legend(canvas, styles)
    caption = (
        f"The effect is {effect_name(spec.effect)}, for models in {measure_name(spec.measure)}. "
        "Above: the fit's estimate for people, with its 95% interval. Below: the models' means "
        "over sizes, seeds and items, ± one standard error over items. The units differ, and so "
        "may the items: compare signs."
    )
    return canvas, pd.concat([people.rename(columns={"estimate": "effect"}), means]), caption


def _beside(
    people: pd.DataFrame, regions: pd.Series, panel: pd.DataFrame, means: pd.DataFrame
) -> pd.DataFrame:
    """The people who read this panel's language, and were timed at its region."""
    if means["region"].nunique() > 1:
        people = people[regions.isin(panel["region"])]
    if "language" not in panel:
        return people
    return people[people["language"].isna() | people["language"].isin(panel["language"])]
