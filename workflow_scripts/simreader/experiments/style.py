"""What a kind of experiment draws with. The code behind these names is in `figures/`.

A kind's `draw` returns a `Drawing`: the canvas, the table of what it shows, and the caption.

- The canvas: `panels` and `wrapped_panels`.
- Colours and markers that follow the study's settings: `line_styles` and `add_legend`.
- Marks: `draw_bars`, `draw_band`, `offsets`, and `ZERO` for the line of no effect.
- Axes: `name_ticks`, `size_axis` and `plain_log_ticks`.
- Tables: `summarised`, `ordered`, `side_by_side`, and `with_intervals` for the estimates.
"""

from simreader.figures.intervals import with_intervals
from simreader.figures.plotting import (
    Drawing,
    add_legend,
    draw_band,
    draw_bars,
    name_ticks,
    offsets,
    ordered,
    panels,
    plain_log_ticks,
    side_by_side,
    size_axis,
    summarised,
    wrapped_panels,
)
from simreader.figures.theme import ZERO, line_styles

__all__ = [
    "ZERO",
    "Drawing",
    "add_legend",
    "draw_band",
    "draw_bars",
    "line_styles",
    "name_ticks",
    "offsets",
    "ordered",
    "panels",
    "plain_log_ticks",
    "side_by_side",
    "size_axis",
    "summarised",
    "with_intervals",
    "wrapped_panels",
]
