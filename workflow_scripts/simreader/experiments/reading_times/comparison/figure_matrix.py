"""The gain by the models' first language and the readers', beside the test of the diagonal."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.patches import Rectangle

from simreader.core.tables import read_noted_table
from simreader.experiments import style

from ..specs import ComparisonFigure
from .figure import draw_across


def draw(spec: ComparisonFigure, matrix: pd.DataFrame) -> style.Drawing:
    tests = read_noted_table(spec.further[0][0], spec.labels)[0]
    apart = list(matrix.columns[: matrix.columns.get_loc("source")])
    parts, height = list(matrix.groupby(apart, sort=False)), 0.5 + 0.27 * matrix["source"].nunique()
    canvas, grid = style.panels(len(parts), 2, height, width_ratios=[3, 2])
    for (left, right), (levels, cells) in zip(grid, parts, strict=True):
        named = {k: v for k, v in zip(apart, levels, strict=True) if matrix[k].nunique() > 1}
        _draw_matrix(spec, left, cells)
        left.set_title(spec.look.phrases(named))
        own = tests[(tests[apart] == list(levels)).all(axis=1)]
        right.axvline(0, **style.ZERO)
        draw_across(right, range(len(own)), own, color="k", marker="o")
        right.set_yticks(range(len(own)), [textwrap.fill(each, 16) for each in own["design"]])
        right.set(ylim=(max(1, len(own)) - 0.5, -0.5), xlabel="Diagonal − the rest")
    caption = (
        "Left: held-out gain in nats for 1,000 rows, as means over seeds and designs. Frames mark "
        "where models and readers share a first language. Right: the mean of those cells, less "
        "that of the other cells of the same languages, with 95% intervals over texts and seeds."
    )
    return canvas, matrix, caption


def _draw_matrix(spec: ComparisonFigure, axes: Any, cells: pd.DataFrame) -> None:
    """Matching languages come first and in the same order, so that they form the diagonal."""
    matched = cells[cells["is_match"]]
    learners = cells.loc[cells["first_language"].notna(), "source"]
    rows = list(dict.fromkeys([*matched["source"], *learners, *cells["source"]]))
    columns = list(dict.fromkeys([*matched["readers"], *cells["readers"]]))
    values = cells.pivot(index="source", columns="readers", values="estimate").loc[rows, columns]
    limit = values.abs().max(axis=None)
    axes.pcolormesh(values, cmap="RdBu", vmin=-2 * limit, vmax=2 * limit, ec="w", lw=1)
    for source, readers, value, is_match in cells[
        ["source", "readers", "estimate", "is_match"]
    ].to_numpy():
        x, y = columns.index(readers), rows.index(source)
        axes.text(x + 0.5, y + 0.5, f"{value:.1f}".replace("-", "−"), ha="center", va="center")
        if is_match:
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, lw=1.2, clip_on=False, zorder=3))
    axes.set_xticks([n + 0.5 for n in range(len(columns))], list(map(spec.look.name, columns)))
    axes.set_yticks([n + 0.5 for n in range(len(rows))], [spec.look.name(r, "label") for r in rows])
    axes.set(xlabel="Readers' first language", ylabel="Models' first language", ylim=(len(rows), 0))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
