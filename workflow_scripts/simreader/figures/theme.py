"""The colours, markers and Matplotlib settings of all figures, and the study's look in force."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib

from simreader.core.prose import as_text
from simreader.figures.labels import Look
from simreader.models.architectures import TRAINABLE

# These are Okabe and Ito's colours. With the markers, lines stay apart in grey print too.
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"

GUIDE = "guide"  # A line with this `gid` is no data, so a panel with only such lines is empty.
# This is the style of the line of no effect.
ZERO = {"color": "0.55", "linewidth": 0.6, "linestyle": (0, (4, 3)), "gid": GUIDE}

_LOOK = ContextVar[Look]("look")

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A user's $x$ is plain text.
        "axes.titlesize": "medium",
        "figure.titlesize": "large",
        "figure.labelsize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
        "svg.hashsalt": "simreader",  # Without it, each run would name the shapes anew.
        "savefig.dpi": 300,
    }
)


@contextmanager
def using_look(look: Look) -> Iterator[None]:
    """Let the plotting functions follow a study's settings, also in a plugin's figure."""
    token = _LOOK.set(look)
    try:
        yield
    finally:
        _LOOK.reset(token)


def current_look() -> Look:
    """Return the settings of the figure that is being drawn."""
    return _LOOK.get(Look())


def line_styles(labels: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Return a colour and a marker for each label, as options of Matplotlib's `plot`.

    The built-in architectures look the same in every figure. The study's `colours` win over these.
    """
    labels = list(labels)
    has_architectures = any(label in TRAINABLE for label in labels)
    in_order = [*TRAINABLE, *labels] if has_architectures else labels
    index_of = {label: index for index, label in enumerate(dict.fromkeys(in_order))}
    chosen_colours = dict(current_look().colours)
    styles = {}
    for label in labels:
        index = index_of[label]
        default_colour = _COLOURS[index % len(_COLOURS)]
        styles[label] = {
            "color": chosen_colours.get(as_text(label).casefold(), default_colour),
            "marker": _MARKERS[index % len(_MARKERS)],
        }
    return styles
