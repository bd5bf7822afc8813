"""How far apart a model's hidden states lie in two languages."""

from simreader.experiments import Kind, Versions

from .plan import plan_separation
from .schema import Separation

KIND = Kind(
    Separation, plan_separation, Versions(scores=1, effects=3, figure=1), after=("contrast",)
)
