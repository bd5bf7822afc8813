"""What all figures share: their look, their footnote, and how they are saved."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.files import writing
from simreader.study.experiment_specs import Figure
from simreader.tables import write_table

# Okabe and Ito's colours, with markers so that lines stay apart in grey print too
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"
_CHARACTERS_AN_INCH = 20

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


def panels(rows: int, columns: int, height: float = 1.7, **sharing: Any) -> tuple[Canvas, Any]:
    """A grid of axes, one or two columns of a page wide."""
    size = (min(7.0, 1.8 + 2.6 * columns), 1.1 + height * rows)
    canvas = Canvas(figsize=size, layout="constrained")
    return canvas, canvas.subplots(rows, columns, squeeze=False, **sharing)


def line_styles(labels: Iterable[str]) -> dict[str, dict[str, Any]]:
    looks = zip(labels, cycle(_COLOURS), cycle(_MARKERS), strict=False)
    return {label: {"color": colour, "marker": marker} for label, colour, marker in looks}


def add_legend(canvas: Canvas, styles: dict[str, dict[str, Any]]) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    canvas.legend(handles, list(styles), loc="outside right center")


def save(
    spec: Figure, canvas: Canvas, data: pd.DataFrame, caption: str, notes: Sequence[str]
) -> None:
    """Write the figure as PDF and PNG, and what it shows as TSV."""
    notes = notes or spec.notes
    width, height = canvas.get_size_inches()
    text = " ".join([caption, *(f"{note.rstrip('.')}." for note in notes)])
    lines = textwrap.wrap(text, int(width * _CHARACTERS_AN_INCH))
    foot = 0.08 + 0.11 * len(lines)
    canvas.set_size_inches(width, height + foot)
    share = foot / (height + foot)
    canvas.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    canvas.text(
        0.06 / width, 0.05 / height, "\n".join(lines), fontsize=6.3, color="0.3", va="bottom"
    )
    canvas.suptitle(textwrap.fill(spec.title, int(width * 12)), fontweight="bold")
    pdf, png, tsv = spec.files
    with writing(pdf) as partial:
        canvas.savefig(partial, format="pdf", metadata={"CreationDate": None})
    with writing(png) as partial:
        canvas.savefig(partial, format="png")
    write_table(tsv, data, notes)


def say_empty(axes: Any) -> None:
    axes.text(0.5, 0.5, "Nothing to show: see the table of what was dropped", ha="center")
    axes.set_axis_off()
