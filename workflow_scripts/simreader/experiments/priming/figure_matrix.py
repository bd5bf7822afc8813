"""The matrix of adapted against tested structure, as a figure and as a table."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from simreader.core.tables import write_table
from simreader.experiments import style
from simreader.figures.numbers import format_interval, format_number
from simreader.figures.units import measure_name, measure_unit

from .design import MATRIX_POINTS
from .specs import MatrixFigure

_MOST_SIDE_BY_SIDE = 3  # With more structures, each matrix takes the page's width.
_MOST_WITH_INTERVALS = 7  # With more, a cell has no room for its interval.
_HEIGHT_OF_ROW = 0.42  # in inches
_NAME_LINE = 14  # characters
_CAPTION = (
    "How far the {measure} of new sentences fell after adapting to primes of one structure, with "
    "the {measure} before adaptation regressed out. {intervals} 95% intervals over items, and over "
    "lists and seeds where there are several. Each group is shown at the rate at which it best "
    "predicted what it adapted to."
)


def draw(spec: MatrixFigure, estimates: pd.DataFrame) -> style.Drawing:
    """Draw a matrix for each group, with a row for each primed structure."""
    columns = ["label", "rate", "prime", "tested", "estimate", "ci_low", "ci_high", "converged"]
    cells = estimates[estimates["question"] == MATRIX_POINTS].reindex(columns=columns)
    cells.loc[cells.pop("converged").ne(True), ["ci_low", "ci_high"]] = np.nan
    structures = list(style.ordered(pd.DataFrame({"prime": spec.structures}))["prime"])
    _write_matrix(spec, cells, structures)
    if cells.empty:
        return None

    groups = cells.groupby(["label", "rate"], sort=False)
    count = len(structures)
    canvas, panels = style.wrapped_panels(
        groups.ngroups,
        across=2 if count <= _MOST_SIDE_BY_SIDE else 1,
        height=0.6 + _HEIGHT_OF_ROW * count,
        width=None if count <= _MOST_SIDE_BY_SIDE else 7.0,
    )
    for axes, ((label, rate), of_group) in zip(panels, groups, strict=True):
        colours = _draw_matrix(spec, axes, of_group, structures)
        unit = f"Adaptation effect ({measure_unit(spec.measure)} a word)"
        canvas.colorbar(colours, ax=axes, label=unit, aspect=30)
        axes.set_title(spec.look.phrases({"label": label, "rate": rate}))
    intervals = "In brackets are" if count <= _MOST_WITH_INTERVALS else "The figure's table has"
    return canvas, cells, _CAPTION.format(measure=measure_name(spec.measure), intervals=intervals)


def _as_matrix(cells: pd.DataFrame, structures: list[str]) -> pd.DataFrame:
    matrix = cells.pivot(index="prime", columns="tested", values="estimate")
    return matrix.reindex(index=structures, columns=structures).astype(float)


def _write_matrix(spec: MatrixFigure, cells: pd.DataFrame, structures: list[str]) -> None:
    """Write a row for each group and primed structure, with a column for each tested one."""
    tested = [f"tested on {structure}" for structure in structures]
    rows = []
    for (label, rate), of_group in cells.groupby(["label", "rate"], sort=False):
        for prime, *effects in _as_matrix(of_group, structures).itertuples():
            rows.append([label, rate, prime, *effects])
    table = pd.DataFrame(rows, columns=["label", "rate", "prime", *tested])
    write_table(spec.table(), table, spec.notes)


def _draw_matrix(spec: MatrixFigure, axes: Any, cells: pd.DataFrame, structures: list[str]) -> Any:
    """Draw one group's cells with their numbers, and return what a colour bar explains."""
    places = np.arange(len(structures))
    matrix = _as_matrix(cells, structures)
    colours = axes.pcolormesh(places, places, matrix, cmap="Blues", edgecolors="w", linewidth=1)
    for cell in cells.dropna(subset="estimate").to_dict("records"):
        shade = colours.norm(cell["estimate"])
        look = {"ha": "center", "color": "w" if shade > 0.6 else "k"}
        place = (structures.index(cell["tested"]), structures.index(cell["prime"]))
        has_interval = len(structures) <= _MOST_WITH_INTERVALS and pd.notna(cell["ci_low"])
        height = "bottom" if has_interval else "center"
        axes.text(*place, format_number(cell["estimate"]), va=height, **look)
        if has_interval:
            interval = format_interval(cell["ci_low"], cell["ci_high"])
            below = {"xytext": (0, -2), "textcoords": "offset points", "va": "top"}
            axes.annotate(interval, place, fontsize="x-small", **below, **look)

    names = [textwrap.fill(spec.look.name(name, "prime"), _NAME_LINE) for name in structures]
    axes.set_xticks(places, names)
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="Tested on", ylabel="Adapted to")
    return colours
