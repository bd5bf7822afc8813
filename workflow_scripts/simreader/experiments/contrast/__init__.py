"""A difference between conditions in the surprisal of marked words."""

from simreader.experiments import Kind, Versions

from .plan import plan_contrast
from .schema import Contrast

KIND = Kind(
    Contrast,
    plan_contrast,
    Versions(scores=3, effects=5, figure=1),
    after=("reading_times",),
    layout=("x", "colour", "panels"),
)
