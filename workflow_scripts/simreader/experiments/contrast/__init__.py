"""A difference between conditions in the surprisal of marked words."""

from simreader.experiments import Kind, Versions

from .plan import plan_contrast
from .schema import Contrast

KIND = Kind(
    Contrast,
    plan_contrast,
    Versions(scores=2, effects=3, figure=1),
    layout=("x", "colour", "panels"),
)
