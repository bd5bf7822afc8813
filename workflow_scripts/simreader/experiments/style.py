"""What all figures share: their look, their footnote, and how they are saved."""

import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.core import write_bytes
from simreader.core.files import writing
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments.specs import Figure
from simreader.experiments.wording import in_print
from simreader.models.architectures import TRAINABLE

type Drawing = tuple[Canvas, pd.DataFrame, str] | None  # with what it shows, and its caption

# Okabe and Ito's colours, with markers so that lines stay apart in grey print too
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"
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
        "svg.hashsalt": "simreader",  # or each run would name the shapes anew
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


def wrapped_panels(count: int, across: int = 2, **sharing: Any) -> tuple[Canvas, list[Any]]:
    canvas, grid = panels(-(-count // across), min(count, across), **sharing)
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


def size_axis(axes: Any, sizes: Iterable[int]) -> None:
    ticks = sorted(set(sizes))
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(size) for size in ticks])
    axes.minorticks_off()


def draw_band(axes: Any, line: pd.DataFrame, along: str, look: dict[str, Any]) -> None:
    """`effect` with a band of one `se`, or with an error bar if there is one point."""
    place, effect, se = line.sort_values(along)[[along, "effect", "se"]].to_numpy(float).T
    if len(place) == 1:
        axes.errorbar(place, effect, se, capsize=2, **look)
    axes.plot(place, effect, **look)
    axes.fill_between(place, effect - se, effect + se, color=look["color"], alpha=0.18, lw=0)


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The usual architectures have the same look in every figure."""
    labels = list(labels)
    order = dict.fromkeys([*(TRAINABLE if set(labels) & set(TRAINABLE) else ()), *labels])
    looks = zip(order, cycle(_COLOURS), cycle(_MARKERS), strict=False)
    styles = {label: {"color": colour, "marker": marker} for label, colour, marker in looks}
    return {label: look for label, look in styles.items() if label in labels}


def add_legend(canvas: Canvas, styles: dict[str, dict[str, Any]]) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    canvas.legend(handles, [in_print(each) for each in styles], loc="outside right center")


def _wrap_titles(canvas: Canvas) -> None:
    """Panels' titles hold users' names, and a long one would run into its neighbour."""
    room = canvas.get_figwidth() - 1.6  # less the legend and the vertical axis
    for axes in canvas.axes:
        columns = place.get_gridspec().ncols if (place := axes.get_subplotspec()) else 1
        width = max(10, int(15 * room / columns))
        lines = axes.get_title().splitlines()
        axes.title.set_text("\n".join(textwrap.fill(line, width) for line in lines))


def save(
    spec: Figure, canvas: Canvas, data: pd.DataFrame, caption: str, notes: Sequence[str]
) -> None:
    """Write the figure, what it shows as TSV, and its title and caption as text.

    The PDF and the PNG stand alone. The SVG is for a page that sets the title and caption itself.
    """
    _wrap_titles(canvas)
    origin = [f"{note.rstrip('.')}." for note in notes]
    size, footnote = canvas.get_size_inches(), canvas.text(0, 0, "", fontsize=6.3, color="0.3")

    def write(suffix: str, text: list[str], **options: Any) -> None:
        lines = textwrap.wrap(
            " ".join(text), int(size[0] * _CHARACTERS_AN_INCH), break_on_hyphens=False
        )
        foot = 0.08 + 0.11 * len(lines)
        canvas.set_size_inches(size[0], size[1] + foot)
        share = foot / (size[1] + foot)
        canvas.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
        footnote.set(text="\n".join(lines), position=(0.06 / size[0], 0.05 / size[1]), va="bottom")
        with writing(spec.file(suffix)) as partial:
            canvas.savefig(partial, format=suffix, **options)

    write("svg", origin, metadata={"Date": None})
    canvas.suptitle(textwrap.fill(spec.title, int(size[0] * 12)), fontweight="bold")
    write("pdf", [caption, *origin], metadata={"CreationDate": None})
    write("png", [caption, *origin])
    write_table(spec.file("tsv"), data, notes)
    text = f"{' '.join(spec.title.split())}\n{' '.join([caption, *origin]).strip()}\n"
    write_bytes(spec.file("txt"), text.encode())


def save_figure(draw: Callable[[Any, pd.DataFrame], Drawing], spec: Figure) -> None:
    """Give a kind's `draw` its table, and save what that returns."""
    table, notes = read_noted_table(spec.data, spec.labels)
    if not (drawing := None if table.empty else draw(spec, table)):
        canvas, grid = panels(1, 1, height=0.2)
        message = "Nothing to show. See the tables for what was left out."
        grid[0, 0].text(0.5, 0.5, message, ha="center").axes.set_axis_off()
        drawing = canvas, table[:0], ""
    save(spec, *drawing, list(dict.fromkeys([*notes, *spec.notes])))


def summarised(table: pd.DataFrame, cell: list[str], **columns: tuple[str, str]) -> pd.DataFrame:
    """A row for each cell, in the table's order."""
    return table.groupby(cell, sort=False).agg(**columns).reset_index()


def side_by_side(
    table: pd.DataFrame, rows: list[str], across: str, values: list[str]
) -> pd.DataFrame:
    """A set of `values` columns for each level of `across`, in the table's own order."""
    parts = [
        part.set_index(rows)[values].add_prefix(f"{level} ")
        for level, part in table.groupby(across, sort=False)
    ]
    return pd.concat(parts, axis=1, sort=False).reset_index() if parts else table[rows]
