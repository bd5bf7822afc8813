"""The colours, markers and Matplotlib settings of all figures, and the study's look in force."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import cycle
from typing import Any

import matplotlib

from simreader.figures.labels import Look, as_text
from simreader.models.architectures import TRAINABLE

# Okabe and Ito's colours, with markers so that lines stay apart in grey print too
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"
GUIDE = "guide"  # marks a line that is no data
ZERO = {"color": "0.55", "linewidth": 0.6, "linestyle": (0, (4, 3)), "gid": GUIDE}  # no effect
_LOOK = ContextVar[Look]("look")

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a user's $x$ is text
        "axes.titlesize": "medium",
        "figure.titlesize": "large",
        "figure.labelsize": "medium",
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


@contextmanager
def using(look: Look) -> Iterator[None]:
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
    """The usual architectures have the same look in every figure."""
    labels, own = list(labels), dict(current_look().colours)
    order = dict.fromkeys([*(TRAINABLE if set(labels) & set(TRAINABLE) else ()), *labels])
    looks = dict(zip(order, zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    return {
        each: {"color": own.get(as_text(each).casefold(), looks[each][0]), "marker": looks[each][1]}
        for each in labels
    }
