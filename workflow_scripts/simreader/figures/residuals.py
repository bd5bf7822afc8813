"""The figure of a fit's residuals: against the fitted values, and against a normal distribution."""

import pandas as pd

from simreader.figures import plotting, theme
from simreader.figures.specs import Figure

_MOST_FITS = 24
_DOTS = {"ls": "", "marker": ".", "ms": 1.5, "color": "#0072B2", "alpha": 0.6, "rasterized": True}


def draw(spec: Figure, table: pd.DataFrame) -> plotting.Drawing:
    by = list(table.columns[: table.columns.get_loc("fitted")])
    fits = list(table.groupby(by, sort=False, dropna=False)) if by else [((), table)]
    shown, across = fits[:_MOST_FITS], 1 if len(fits) < 4 else 2
    canvas, grid = plotting.panels(-(-len(shown) // across), 2 * across, height=1.35)
    for (spread, normal), (levels, rows) in zip(grid.reshape(-1, 2), shown, strict=False):
        spread.axhline(0, **theme.ZERO)
        spread.plot(rows["fitted"], rows["residual"], **_DOTS)
        spread.set_title(spec.look.phrases(dict(zip(by, levels, strict=True))), loc="left")
        spread.set(
            xlabel="Fitted value", ylabel="Binned residual" if rows["binned"].all() else "Residual"
        )
        normal.axline((0, 0), slope=1, **theme.ZERO)
        normal.plot(rows["normal"], rows["residual"], **_DOTS)
        normal.set_xlabel("Normal quantile")
    caption = (
        "Pearson residuals in standard deviations. If a linear model suits the data, they form an "
        "even band on the left, and follow the dashed line on the right."
    )
    if table["binned"].any():
        caption += " Those of 0s and 1s are summed in bins, over the root of the bin's size."
    if any(len(rows) < rows["n"].iloc[0] and not rows["binned"].all() for _, rows in shown):
        caption += " Large fits are thinned evenly by rank."
    caption += f" The first {len(shown)} of {len(fits)} fits are shown." * (len(shown) < len(fits))
    return canvas, pd.concat(rows for _, rows in shown), caption
