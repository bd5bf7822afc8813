"""A contrast's effect in people's reading times, above the same effect in models."""

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import coefficient_unit, effect_name, measure_name, unit_of

from ..figure import DESIGN, against_levels, estimated, varying
from .plan import PeopleFigure


def draw(spec: PeopleFigure, effects: pd.DataFrame) -> style.Drawing:
    fits = style.ordered(read_noted_table(spec.fit, ["people"])[0])
    wanted = ["people", "language", "estimate", "se", "ci_low", "ci_high"]
    people = fits[fits["term"] == "contrast"].reindex(
        columns=wanted + ["region"] * ("region" in fits)
    )
    if people.empty:
        return None
    means, source = estimated(spec, effects, [n for n in DESIGN if n in effects and n != "size"])
    people = people.astype({"people": object}).fillna({"people": "people"})
    regions, apart = (
        people.get("region", pd.Series(None, people.index)),
        varying(means, *DESIGN[:2]),
    )
    columns = [
        (dict(zip(apart, levels, strict=True)), _beside(people, regions, panel, means), panel)
        for levels, panel in (means.groupby(apart, sort=False) if apart else [((), means)])
    ]
    if means["region"].nunique() > 1 and not regions.isin(means["region"]).all():
        columns.append(
            ({"region": "not stated"}, people[~regions.isin(means["region"])], means[:0])
        )
    styles = style.line_styles(means["architecture"].unique())
    canvas, grid = style.panels(2, len(columns), sharey="row")
    room = int(14 * (canvas.get_figwidth() - 1.5) / len(columns))
    for (above, below), (levels, shown, panel) in zip(grid.T, columns, strict=True):
        if len(shown):
            style.draw_bars(above, range(len(shown)), shown, "estimate", color="k", marker="o")
        style.name_ticks(above, list(shown["people"]), "people", room)
        above.set_title(spec.look.phrases(levels))
        corpora = "corpus", list(panel["corpus"].unique())
        against_levels(below, panel, corpora, ("architecture", styles), room)
        below.set_xlabel(spec.look.heading("corpus"))
    for axes in grid.flat:
        axes.axhline(0, **style.ZERO)
    grid[0, 0].set_ylabel(f"People ({coefficient_unit(fits.dropna(subset='term').iloc[0])})")
    grid[1, 0].set_ylabel(f"Models ({unit_of(spec.measure)})")
    style.add_legend(canvas, styles, "architecture")
    caption = (
        f"The effect is {effect_name(spec.effect)}, for models in {measure_name(spec.measure)}. "
        "Above: the estimate for people, with their fit's 95% interval. Below: the models' means "
        f"over items, seeds and sizes, with {source}. The units differ, and so may the items: "
        "compare signs."
    )
    return canvas, pd.concat([people.assign(effect=people["estimate"]), means]), caption


def _beside(
    people: pd.DataFrame, regions: pd.Series, panel: pd.DataFrame, means: pd.DataFrame
) -> pd.DataFrame:
    """The people who read this panel's language, and were timed at its region."""
    if means["region"].nunique() > 1:
        people = people[regions.isin(panel["region"])]
    if "language" not in panel:
        return people
    return people[people["language"].isna() | people["language"].isin(panel["language"])]
