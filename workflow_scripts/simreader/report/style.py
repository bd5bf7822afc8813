"""What all figures share: their look, their footnote, and how they are saved."""

import textwrap
from collections.abc import Collection, Iterable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.files import writing
from simreader.study.experiment_specs import Figure
from simreader.tables import write_table

# Okabe and Ito's colours, with markers so that lines stay apart in grey print too
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"
_IN_PRINT = {"srn": "SRN", "lstm": "LSTM", "transformer": "Transformer"}
_CHARACTERS_AN_INCH = 20
ZERO = {"color": "0.55", "linewidth": 0.6, "linestyle": (0, (4, 3))}  # the line at no effect

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a user's $x$ is text
        "font.size": 8,
        "axes.titlesize": 8.5,
        "figure.titlesize": 10,
        "figure.labelsize": 8.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "savefig.dpi": 300,
    }
)


def panels(
    rows: int, columns: int, height: float = 1.7, width: float | None = None, **sharing: Any
) -> tuple[Canvas, Any]:
    """A grid of axes, one or two columns of a page wide."""
    size = (width or min(7.0, 1.8 + 2.6 * columns), 1.1 + height * rows)
    canvas = Canvas(figsize=size, layout="constrained")
    return canvas, canvas.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_panels(count: int, **sharing: Any) -> tuple[Canvas, list[Any]]:
    """So many axes, two to a row."""
    canvas, grid = panels(-(-count // 2), min(count, 2), **sharing)
    for unused in grid.flat[count:]:
        unused.set_axis_off()
    return canvas, list(grid.flat[:count])


def offsets(labels: Collection[str]) -> dict[str, float]:
    """Small shifts that keep several labels' points at one place apart."""
    return {
        label: (n - (len(labels) - 1) / 2) * 0.5 / len(labels) for n, label in enumerate(labels)
    }


def plain_log_ticks(axis: Any) -> None:
    """Matplotlib's own are mathematical text, which is switched off."""
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    looks = zip(labels, cycle(_COLOURS), cycle(_MARKERS), strict=False)
    return {label: {"color": colour, "marker": marker} for label, colour, marker in looks}


def add_legend(canvas: Canvas, styles: dict[str, dict[str, Any]]) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    canvas.legend(
        handles, [_IN_PRINT.get(each, each) for each in styles], loc="outside right center"
    )


def save(
    spec: Figure, canvas: Canvas, data: pd.DataFrame, caption: str, notes: Sequence[str]
) -> None:
    """Write the figure as PDF and PNG, and what it shows as TSV."""
    notes = notes or spec.notes
    width, height = canvas.get_size_inches()
    text = " ".join([caption, *(f"{note.rstrip('.')}." for note in notes)])
    lines = textwrap.wrap(text, int(width * _CHARACTERS_AN_INCH), break_on_hyphens=False)
    foot = 0.08 + 0.11 * len(lines)
    canvas.set_size_inches(width, height + foot)
    share = foot / (height + foot)
    canvas.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    canvas.text(
        0.06 / width, 0.05 / height, "\n".join(lines), fontsize=6.3, color="0.3", va="bottom"
    )
    canvas.suptitle(textwrap.fill(spec.title, int(width * 12)), fontweight="bold")
    pdf, png, tsv = spec.files[:3]
    with writing(pdf) as partial:
        canvas.savefig(partial, format="pdf", metadata={"CreationDate": None})
    with writing(png) as partial:
        canvas.savefig(partial, format="png")
    write_table(tsv, data, notes)


def save_empty(spec: Figure, data: pd.DataFrame, notes: Sequence[str]) -> None:
    canvas, axes = panels(1, 1, height=0.2)
    axes[0, 0].text(0.5, 0.5, "Nothing to show. See the tables for what was left out.", ha="center")
    axes[0, 0].set_axis_off()
    save(spec, canvas, data, "", notes)


def side_by_side(
    table: pd.DataFrame, rows: list[str], across: str, values: list[str]
) -> pd.DataFrame:
    """A set of `values` columns for each level of `across`, in the table's own order."""
    parts = [
        part.set_index(rows)[values].add_prefix(f"{level} ")
        for level, part in table.groupby(across, sort=False)
    ]
    return pd.concat(parts, axis=1, sort=False).reset_index() if parts else table[rows]
