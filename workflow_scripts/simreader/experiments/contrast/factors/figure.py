"""The figure of means has a line for each condition over the regions, with people above models."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.labels import capitalised
from simreader.figures.units import measure_name, measure_unit

from ..wording import name_of_measure
from .specs import MeansFigure, cell_columns

_MOST_ACROSS = 4  # panels in a row
_CHARACTERS_ACROSS = 84  # that fit along a whole row of panels
_LINES = ("-", (0, (3, 1.5)), ":", "-.")
_MARKERS = "os^D"

type _Styles = dict[tuple[str, ...], dict[str, Any]]  # by the levels of a cell


class _Band(Frozen):
    """A band is the panels that share a vertical axis, each with its title."""

    y_label: str
    panels: dict[str, pd.DataFrame]


def draw(spec: MeansFigure, first_table: pd.DataFrame) -> style.Drawing:
    """Draw a row of panels for each of people's measures, and one for the models beneath."""
    bands: list[_Band] = []
    if spec.people:
        bands += _bands_of_people(spec, first_table)
    if spec.models:
        models = style.ordered(read_noted_table(spec.models, spec.labels)[0])
        y_label = f"{capitalised(measure_name(spec.measure))} ({measure_unit(spec.measure)})"
        whom = ["language", "label", "corpus", "model_type"]
        if len(models):
            bands.append(_Band(y_label=y_label, panels=_panels(spec, models, whom)))
    shown = pd.concat(rows for band in bands for rows in band.panels.values())
    styles = _styles(spec, shown)

    across = min(_MOST_ACROSS, max(len(band.panels) for band in bands))
    rows_of_bands = [list(itertools.batched(band.panels, across)) for band in bands]
    canvas, grid = style.panels(sum(map(len, rows_of_bands)), across, height=1.8)
    free_rows = iter(grid)
    for band, rows_of_titles in zip(bands, rows_of_bands, strict=True):
        regions = list(pd.concat(band.panels.values())["region"].fillna("").unique())
        band_axes = []
        for titles in rows_of_titles:
            row = next(free_rows)
            row[0].set_ylabel(band.y_label)
            band_axes += list(row[: len(titles)])
            for unused in row[len(titles) :]:
                unused.set_axis_off()
        for axes, (title, means) in zip(band_axes, band.panels.items(), strict=True):
            if axes is not band_axes[0]:
                axes.sharey(band_axes[0])
            _draw_lines(axes, means, regions, styles, cell_columns(spec.factors))
            style.name_ticks(axes, regions, "region", _CHARACTERS_ACROSS // max(2, across))
            axes.set_title(title)
            if any(regions):
                axes.set_xlabel(spec.look.heading("region"))
    names = {
        ", ".join(spec.look.name(level, "condition") for level in cell): look
        for cell, look in styles.items()
    }
    style.add_legend(canvas, names)
    if not grid[-1, -1].axison:
        _move_legend_into(grid[-1, -1], canvas)
    return canvas, shown, _caption(spec)


def _move_legend_into(axes: Any, canvas: Any) -> None:
    """Put the legend where the grid lacks a panel, which leaves the others more room."""
    (legend,) = canvas.legends
    legend.set_loc("center left")
    legend.set_bbox_to_anchor((0, 0, 1, 1), transform=axes.transAxes)
    legend.set_in_layout(False)


def _bands_of_people(spec: MeansFigure, means: pd.DataFrame) -> Iterator[_Band]:
    for (measure, unit), rows in means.groupby(["measure", "unit"], sort=False):
        y_label = f"{capitalised(name_of_measure(spec.look, measure))} ({unit})"
        yield _Band(y_label=y_label, panels=_panels(spec, rows, ["people", "language"]))


def _panels(spec: MeansFigure, means: pd.DataFrame, whom: list[str]) -> dict[str, pd.DataFrame]:
    """Return the rows of each group of readers or models, under its name."""
    columns = [name for name in whom if name in means]
    named = [name for name in columns if name in ("people", "label") or means[name].nunique() > 1]
    named = named or columns[-1:]
    return {
        capitalised(spec.look.phrases(dict(zip(named, levels, strict=True)))): rows
        for levels, rows in means.groupby(named, sort=False, dropna=False)
    }


def _styles(spec: MeansFigure, means: pd.DataFrame) -> _Styles:
    """Give the first factor's levels their colours, and the others' their lines and markers."""
    cells = list(means[cell_columns(spec.factors)].drop_duplicates().itertuples(False, None))
    of_first = style.line_styles(dict.fromkeys(cell[0] for cell in cells))
    others = list(dict.fromkeys(cell[1:] for cell in cells))
    styles = {}
    for cell in cells:
        place = others.index(cell[1:]) % len(_LINES)
        styles[cell] = of_first[cell[0]] | {"ls": _LINES[place]}
        if len(others) > 1:
            styles[cell]["marker"] = _MARKERS[place]
        if place % 2:
            styles[cell]["markerfacecolor"] = "w"
    return styles


def _draw_lines(
    axes: Any, means: pd.DataFrame, regions: list[str], styles: _Styles, cell: list[str]
) -> None:
    shifts = dict(zip(styles, style.offsets([str(name) for name in styles]).values(), strict=True))
    for levels, line in means.groupby(cell, sort=False):
        places = line["region"].fillna("").map(regions.index) + 0.9 * shifts[levels]
        style.draw_bars(axes, places, line, "mean", **styles[levels])


def _caption(spec: MeansFigure) -> str:
    sentences = []
    if spec.people:
        sentences.append(
            "People's points are means of the readers' means, after the exclusions, with 95% "
            "within-reader intervals (Cousineau and Morey), or ordinary ones if each reader has "
            "only one condition."
        )
    if spec.models:
        sentences.append(
            "The models' points are means over items and models, with 95% within-item intervals, "
            "or ordinary ones if each item has only one condition."
        )
    sentences.append("The bars describe the data, and the table of estimates has the tests.")
    return " ".join(sentences)
