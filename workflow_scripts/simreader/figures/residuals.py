"""The figure of a fit's residuals: against the fitted values, and against a normal distribution."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simreader.figures import plotting, theme
from simreader.figures.specs import Figure

_MOST_FITS = 24
_DOTS = {
    "linestyle": "",
    "marker": ".",
    "markersize": 1.5,
    "color": "#0072B2",
    "alpha": 0.6,
    "rasterized": True,
}


def draw(spec: Figure, table: pd.DataFrame) -> plotting.Drawing:
    """Draw a pair of panels for each of the fits in a table of residuals."""
    # The columns before `fitted` say which fit a row is from.
    by = list(table.columns[: table.columns.get_loc("fitted")])
    fits = list(table.groupby(by, sort=False, dropna=False)) if by else [((), table)]
    shown = fits[:_MOST_FITS]
    pairs_across = 1 if len(fits) < 4 else 2
    canvas, grid = plotting.panels(
        rows=math.ceil(len(shown) / pairs_across), columns=2 * pairs_across, height=1.35
    )
    for (left, right), (levels, residuals) in zip(grid.reshape(-1, 2), shown, strict=False):
        title = spec.look.phrases(dict(zip(by, levels, strict=True)))
        _draw_against_fitted(left, residuals, title)
        _draw_against_normal(right, residuals)

    shown_tables = [residuals for _levels, residuals in shown]
    return canvas, pd.concat(shown_tables), _caption(table, shown_tables, fit_count=len(fits))


def _draw_against_fitted(axes: Any, residuals: pd.DataFrame, title: str) -> None:
    axes.axhline(0, **theme.ZERO)
    axes.plot(residuals["fitted"], residuals["residual"], **_DOTS)
    axes.set_title(title, loc="left")
    axes.set_xlabel("Fitted value")
    axes.set_ylabel("Binned residual" if residuals["binned"].all() else "Residual")


def _draw_against_normal(axes: Any, residuals: pd.DataFrame) -> None:
    axes.axline((0, 0), slope=1, **theme.ZERO)
    axes.plot(residuals["normal"], residuals["residual"], **_DOTS)
    axes.set_xlabel("Normal quantile")


def _caption(table: pd.DataFrame, shown: Sequence[pd.DataFrame], fit_count: int) -> str:
    caption = (
        "Pearson residuals in standard deviations. If a linear model suits the data, they form an "
        "even band on the left, and follow the dashed line on the right."
    )
    if table["binned"].any():
        caption += " Those of 0s and 1s are summed in bins, over the root of the bin's size."
    if any(_is_thinned(residuals) for residuals in shown):
        caption += " Large fits are thinned evenly by rank."
    if len(shown) < fit_count:
        caption += f" The first {len(shown)} of {fit_count} fits are shown."
    return caption


def _is_thinned(residuals: pd.DataFrame) -> bool:
    has_fewer_than_fitted = len(residuals) < residuals["n"].iloc[0]
    return has_fewer_than_fitted and not residuals["binned"].all()
