"""The figure of ΔLogLik by the models' first language and the readers', with its diagonal test."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.patches import Rectangle

from simreader.core.tables import read_noted_table
from simreader.experiments import style

from ..specs import PanelledFigure
from .figure import draw_horizontal_intervals

_CAPTION = (
    "Left: held-out gain in nats for 1,000 rows, as means over seeds and designs. Frames mark "
    "where models and readers share a first language. Right: the mean of those cells, less "
    "that of the other cells of the same languages, with 95% intervals over texts and seeds."
)


def draw(spec: PanelledFigure, matrix: pd.DataFrame) -> style.Drawing:
    """Draw a matrix with its tests beside it, for each measure and predictor."""
    tests_path, _ = spec.further[0]
    tests, _ = read_noted_table(tests_path, spec.labels)
    # The columns that set the matrices apart stand before `source`.
    by = list(matrix.columns[: matrix.columns.get_loc("source")])
    varying_columns = [column for column in by if matrix[column].nunique() > 1]
    groups = list(matrix.groupby(by, sort=False))
    height = 0.5 + 0.27 * matrix["source"].nunique()
    canvas, grid = style.panels(len(groups), 2, height, width_ratios=[3, 2])
    for (matrix_axes, test_axes), (levels, cells) in zip(grid, groups, strict=True):
        _draw_matrix(spec, matrix_axes, cells)
        level_of = dict(zip(by, levels, strict=True))
        title = spec.look.phrases({column: level_of[column] for column in varying_columns})
        matrix_axes.set_title(title)
        is_of_group = (tests[by] == list(levels)).all(axis=1)
        _draw_tests(test_axes, tests[is_of_group])
    return canvas, matrix, _CAPTION


def _draw_matrix(spec: PanelledFigure, axes: Any, cells: pd.DataFrame) -> None:
    # Matching languages come first and in the same order, so that they form the diagonal.
    matches = cells[cells["is_match"]]
    learners = cells[cells["first_language"].notna()]
    sources = list(dict.fromkeys([*matches["source"], *learners["source"], *cells["source"]]))
    groups = list(dict.fromkeys([*matches["readers"], *cells["readers"]]))

    estimates = cells.pivot(index="source", columns="readers", values="estimate")
    estimates = estimates.loc[sources, groups]
    # Only the paler half of the colours is used, so that the numbers stay legible.
    limit = 2 * estimates.abs().max(axis=None)
    axes.pcolormesh(estimates, cmap="RdBu", vmin=-limit, vmax=limit, ec="w", lw=1)
    for _, cell in cells.iterrows():
        x = groups.index(cell["readers"])
        y = sources.index(cell["source"])
        number = f"{cell['estimate']:.1f}".replace("-", "−")
        axes.text(x + 0.5, y + 0.5, number, ha="center", va="center")
        if cell["is_match"]:
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, lw=1.2, clip_on=False, zorder=3))

    axes.set_xticks(_cell_centres(len(groups)), [spec.look.name(group) for group in groups])
    source_names = [spec.look.name(source, "label") for source in sources]
    axes.set_yticks(_cell_centres(len(sources)), source_names)
    axes.set_xlabel("Readers' first language")
    axes.set_ylabel("Models' first language")
    axes.set_ylim(len(sources), 0)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def _cell_centres(count: int) -> list[float]:
    return [index + 0.5 for index in range(count)]


def _draw_tests(axes: Any, tests: pd.DataFrame) -> None:
    heights = range(len(tests))
    axes.axvline(0, **style.ZERO)
    draw_horizontal_intervals(axes, heights, tests, color="k", marker="o")
    axes.set_yticks(heights, [textwrap.fill(design, 16) for design in tests["design"]])
    axes.set_ylim(max(1, len(tests)) - 0.5, -0.5)
    axes.set_xlabel("Diagonal − the rest")
