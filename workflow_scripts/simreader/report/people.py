"""A contrast's effect in people's reading times, above the same effect in models."""

from pathlib import Path

import pandas as pd

from simreader.report import style
from simreader.report.contrast import against_corpus, by_items, summarise_effects
from simreader.study.analysis_specs import PeopleFigure
from simreader.tables import read_noted_table

_CAPTION = (
    "Above: the mixed model's estimate for people, with its 95% interval. Below: the models' means "
    "over sizes, seeds and items, ± one standard error over items. The units differ, and so may "
    "the items: compare signs."
)


def draw_people(spec: PeopleFigure) -> None:
    effects, notes = read_noted_table(Path(spec.data))
    fits, people_notes = read_noted_table(Path(spec.fit))
    notes = sorted({*notes, *people_notes})
    means = summarise_effects(effects, within=())
    people = fits[fits["term"] == "contrast"].reindex(
        columns=["people", "language", "estimate", "se", "ci_low", "ci_high"]
    )
    if means.empty or people.empty:
        return style.save_empty(spec, people, notes)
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
    grid[1, 0].set_ylabel("Models (bits)")
    style.add_legend(canvas, styles)
    data = pd.concat([people.rename(columns={"estimate": "effect"}), means])
    caption = f"The effect is {style.effect_name(spec.effect)}. {_CAPTION}"
    return style.save(spec, canvas, data, caption, notes)
