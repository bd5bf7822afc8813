"""Runs a kind's `draw` in the study's look, and saves the figure in every format."""

import logging
import sys
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager

from simreader.core import write_bytes
from simreader.core.files import writing
from simreader.core.tables import read_noted_table, write_table
from simreader.figures import plotting, theme
from simreader.figures.labels import Look
from simreader.figures.specs import Figure

_CM_AN_INCH = 2.54
# The environment's font for Chinese, Japanese and Korean, and then systems' own. Its proportional
# twin has the same characters, but matplotlib can draw that only in its thinnest weight.
_CJK_FILE = Path(sys.prefix, "fonts/NotoSansMonoCJKsc-VF.ttf")
_CJK = ("Noto Sans Mono CJK SC", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")

log = logging.getLogger(__name__)
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # those have no bold


def save_figure(draw: Callable[[Any, pd.DataFrame], plotting.Drawing], spec: Figure) -> None:
    """Give a kind's `draw` its table, and save what that returns."""
    table, notes = read_noted_table(spec.data, spec.labels)
    with matplotlib.rc_context(_fonts(spec.look)), theme.using(spec.look):
        if not (drawing := None if table.empty else draw(spec, plotting.ordered(table))):
            canvas, grid = plotting.panels(1, 1, height=0.2)
            message = "Nothing to show. See the tables for what was left out."
            grid[0, 0].text(0.5, 0.5, message, ha="center").axes.set_axis_off()
            drawing = canvas, table[:0], ""
        with warnings.catch_warnings(record=True) as heard:
            save(spec, *drawing, list(dict.fromkeys([*notes, *spec.notes])))
    said = " ".join(str(each.message) for each in heard)
    if "missing from font" in said:
        log.warning("%s: no font has all of its characters. Name one with `font`.", spec.name)
    if "collapsed" in said:
        log.warning("%s: its labels do not fit. Give it more `width` or `height`.", spec.name)


def _fonts(look: Look) -> dict[Any, Any]:
    if _CJK_FILE.exists():
        fontManager.addfont(_CJK_FILE)
    known = {name.casefold(): name for name in fontManager.get_font_names()}
    if look.font and look.font.casefold() not in known:
        log.warning("The font '%s' is not installed, so figures use DejaVu Sans.", look.font)
    wanted = (name.casefold() for name in (look.font or "", "DejaVu Sans", *_CJK))
    return {"font.family": [known[n] for n in wanted if n in known], "font.size": look.font_size}


def _is_empty(axes: Any) -> bool:
    dots = [each for each in axes.collections if isinstance(each, PathCollection)]
    points = [line.get_xydata() for line in axes.lines if line.get_gid() != theme.GUIDE]
    points += [np.ma.filled(each.get_offsets(), np.nan) for each in dots]
    shapes = any(each.get_paths() for each in axes.collections if each not in dots)
    has_points = any(np.isfinite(each).all(axis=1).any() for each in points)
    return not (has_points or shapes or axes.patches or axes.images or axes.texts)


def _hide_empty_panels(canvas: Canvas) -> None:
    """The nearest panels that stay take over the labels of their axes."""
    places = {
        (place.rowspan.start, place.colspan.start): axes
        for axes in canvas.axes
        if (place := axes.get_subplotspec())
    }
    empty = {place: axes for place, axes in places.items() if _is_empty(axes)}
    for (row, column), axes in empty.items() if len(empty) < len(places) else ():
        axes.set_visible(False)
        kept = sorted(places.keys() - empty.keys())
        for above in [places[r, c] for r, c in kept if c == column and r < row][-1:]:
            above.tick_params(labelbottom=True)
            above.set_xlabel(above.get_xlabel() or axes.get_xlabel())
        for below in [places[r, c] for r, c in kept if c == column and r > row][:1]:
            below.set_title(below.get_title() or axes.get_title())
        for right in [places[r, c] for r, c in kept if r == row and c > column][:1]:
            right.tick_params(labelleft=True)
            right.set_ylabel(right.get_ylabel() or axes.get_ylabel())


def _wrap_titles(canvas: Canvas, scale: float) -> None:
    """Panels' titles hold users' names, and a long one would run into its neighbour."""
    room = canvas.get_figwidth() - (0.6 + bool(canvas.legends)) * scale  # less the axis and legend
    for axes in canvas.axes:
        columns = place.get_gridspec().ncols if (place := axes.get_subplotspec()) else 1
        width = max(10, int(15 * room / columns / scale))
        lines = axes.get_title().splitlines()
        axes.title.set_text("\n".join(textwrap.fill(line, width) for line in lines))


def save(
    spec: Figure, canvas: Canvas, data: pd.DataFrame, caption: str, notes: Sequence[str]
) -> None:
    """Write the figure, what it shows as TSV, and its title and caption as text.

    The PDF and the PNG stand alone. The SVG is for a page that sets the title and caption itself.
    """
    scale, asked = spec.look.font_size / 8, (spec.look.width, spec.look.height)
    usual = zip(asked, canvas.get_size_inches() * scale, strict=True)
    width, height = (cm / _CM_AN_INCH if cm else inches for cm, inches in usual)
    canvas.set_size_inches(width, height)
    _hide_empty_panels(canvas)
    _wrap_titles(canvas, scale)
    origin = [f"{note.rstrip('.')}." for note in notes]
    footnote = canvas.text(0, 0, "", fontsize=6.3 * scale, color="0.3", va="bottom")

    def lay_out(text: list[str]) -> None:
        lines = textwrap.wrap(" ".join(text), int(width * 20 / scale), break_on_hyphens=False)
        foot = 0.08 + 0.11 * scale * len(lines)
        canvas.set_size_inches(width, height + foot)
        share = foot / (height + foot)
        canvas.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
        footnote.set(text="\n".join(lines), position=(0.06 / width, 0.05 / height))
        canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
        canvas.set_layout_engine(None)  # or each format would be drawn twice
        for label in (t for t in canvas.texts if t.get_text() == canvas.get_supxlabel() != ""):
            label.set_y(share)  # the layout keeps room for it there, but puts it at the very foot

    def write(suffix: str, **options: Any) -> None:
        with writing(spec.file(suffix)) as partial:
            canvas.savefig(partial, format=suffix, **options)

    lay_out(origin)
    write("svg", metadata={"Date": None})
    canvas.suptitle(textwrap.fill(spec.title, int(width * 12 / scale)), fontweight="bold")
    lay_out([caption, *origin])
    write("pdf", metadata={"CreationDate": None})
    write("png")
    write_table(spec.file("tsv"), data, notes)
    text = f"{' '.join(spec.title.split())}\n{' '.join([caption, *origin]).strip()}\n"
    write_bytes(spec.file("txt"), text.encode())
