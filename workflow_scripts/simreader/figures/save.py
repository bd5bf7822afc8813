"""Runs a kind's `draw` in the study's look, and saves the figure in every format."""

import logging
import sys
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from simreader.core import write_bytes
from simreader.core.files import writing
from simreader.core.tables import read_noted_table, write_table
from simreader.figures import plotting, theme
from simreader.figures.labels import Look
from simreader.figures.specs import Figure
from simreader.figures.tidy import hide_empty_panels, rasterise_clouds, wrap_titles

_CM_PER_INCH = 2.54

# The sizes in points and inches below hold at this size of the font, and grow with it.
_BASE_FONT_SIZE = 8
_FOOTNOTE_FONT_SIZE = 6.3
_FOOTNOTE_LINE_HEIGHT = 0.11
_FOOTNOTE_CHARACTERS_PER_INCH = 20
_TITLE_CHARACTERS_PER_INCH = 12

# The environment has this font for Chinese, Japanese and Korean. Its proportional twin has the same
# characters, but Matplotlib can draw that only in its thinnest weight.
_CJK_FILE = Path(sys.prefix, "fonts/NotoSansMonoCJKsc-VF.ttf")
# It is tried first, and then the fonts that operating systems come with.
_CJK_FONTS = ("Noto Sans Mono CJK SC", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")

log = logging.getLogger(__name__)
# Matplotlib would warn at every title that those fonts have no bold.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def save_figure(draw: Callable[[Any, pd.DataFrame], plotting.Drawing], spec: Figure) -> None:
    """Give a kind's `draw` its table, and save what that returns."""
    table, table_notes = read_noted_table(spec.data, spec.labels)
    notes = list(dict.fromkeys([*table_notes, *spec.notes]))
    with matplotlib.rc_context(_font_settings(spec.look)), theme.using_look(spec.look):
        drawing = None if table.empty else draw(spec, plotting.ordered(table))
        if drawing is None:
            drawing = (_blank_canvas(), table[:0], "")
        canvas, data, caption = drawing
        with warnings.catch_warnings(record=True) as caught:
            save(spec, canvas, data, caption, notes)
    _explain_warnings(spec, caught)


def _font_settings(look: Look) -> dict[Any, Any]:
    """Return Matplotlib's settings for the study's font, with fallbacks for other scripts."""
    if _CJK_FILE.exists():
        fontManager.addfont(_CJK_FILE)
    installed = {name.casefold(): name for name in fontManager.get_font_names()}
    wanted = ["DejaVu Sans", *_CJK_FONTS]
    if look.font:
        wanted.insert(0, look.font)
        if look.font.casefold() not in installed:
            log.warning("The font '%s' is not installed, so figures use DejaVu Sans.", look.font)
    fonts = [installed[name.casefold()] for name in wanted if name.casefold() in installed]
    return {"font.family": fonts, "font.size": look.font_size}


def _blank_canvas() -> Canvas:
    canvas, grid = plotting.panels(1, 1, height=0.2)
    axes = grid[0, 0]
    axes.text(0.5, 0.5, "Nothing to show. See the tables for what was left out.", ha="center")
    axes.set_axis_off()
    return canvas


def _explain_warnings(spec: Figure, caught: Sequence[warnings.WarningMessage]) -> None:
    """Tell the user which setting mends what Matplotlib has warned of."""
    # Both are plain `UserWarning`s, so only their words tell them apart.
    messages = " ".join(str(warning.message) for warning in caught)
    if "missing from font" in messages:
        log.warning("%s: no font has all of its characters. Name one with `font`.", spec.name)
    if "collapsed" in messages:
        log.warning("%s: its labels do not fit. Give it more `width` or `height`.", spec.name)


def save(
    spec: Figure, canvas: Canvas, data: pd.DataFrame, caption: str, notes: Sequence[str]
) -> None:
    """Write the figure, what it shows as TSV, and its title and caption as text.

    The PDF and the PNG stand alone. The SVG is for a page that sets the title and caption itself.
    """
    scale = spec.look.font_size / _BASE_FONT_SIZE
    width, height = _size_in_inches(canvas, spec.look, scale)
    canvas.set_size_inches(width, height)
    hide_empty_panels(canvas)
    wrap_titles(canvas, scale)
    rasterise_clouds(canvas)
    footnote = canvas.text(0, 0, "", fontsize=_FOOTNOTE_FONT_SIZE * scale, color="0.3", va="bottom")
    note_sentences = [f"{spec.look.with_names(note).rstrip('.')}." for note in notes]
    full_caption = " ".join([caption, *note_sentences])

    _lay_out(canvas, footnote, " ".join(note_sentences), height=height, scale=scale)
    # Without a date, the same figure always gives the same file.
    _write_image(canvas, spec, "svg", metadata={"Date": None})

    title = textwrap.fill(spec.title, int(width * _TITLE_CHARACTERS_PER_INCH / scale))
    canvas.suptitle(title, fontweight="bold")
    _lay_out(canvas, footnote, full_caption, height=height, scale=scale)
    _write_image(canvas, spec, "pdf", metadata={"CreationDate": None})
    _write_image(canvas, spec, "png")

    write_table(spec.file("tsv"), data, notes)
    one_line_title = " ".join(spec.title.split())
    write_bytes(spec.file("txt"), f"{one_line_title}\n{full_caption.strip()}\n".encode())


def _size_in_inches(canvas: Canvas, look: Look, scale: float) -> tuple[float, float]:
    """Return the study's width and height, or else those that were drawn, grown with the font."""
    width, height = canvas.get_size_inches() * scale
    if look.width:
        width = look.width / _CM_PER_INCH
    if look.height:
        height = look.height / _CM_PER_INCH
    return width, height


def _lay_out(canvas: Canvas, footnote: Text, text: str, *, height: float, scale: float) -> None:
    """Put the text in the footnote, and fit the panels into `height` inches above it."""
    width = canvas.get_figwidth()
    line_length = int(width * _FOOTNOTE_CHARACTERS_PER_INCH / scale)
    lines = textwrap.wrap(text, line_length, break_on_hyphens=False)
    foot_height = 0.08 + _FOOTNOTE_LINE_HEIGHT * scale * len(lines)
    foot_share = foot_height / (height + foot_height)
    canvas.set_size_inches(width, height + foot_height)
    canvas.set_layout_engine("constrained", rect=(0, foot_share, 1, 1 - foot_share))
    footnote.set(text="\n".join(lines), position=(0.06 / width, 0.05 / height))
    canvas.get_layout_engine().execute(canvas)  # type: ignore[union-attr]
    # While there is a layout engine, each format is drawn twice.
    canvas.set_layout_engine(None)

    # The layout keeps room for a shared axis label above the footnote, but puts it at the bottom.
    shared_label = canvas.get_supxlabel()
    for canvas_text in canvas.texts:
        if shared_label and canvas_text.get_text() == shared_label:
            canvas_text.set_y(foot_share)


def _write_image(canvas: Canvas, spec: Figure, suffix: str, **options: Any) -> None:
    with writing(spec.file(suffix)) as partial:
        canvas.savefig(partial, format=suffix, **options)
