"""A separation measures how far apart a model's hidden states lie in two languages."""

from simreader.experiments import Kind, Versions

from .plan import plan_separation
from .schema import Separation

KIND = Kind(
    schema=Separation,
    plan=plan_separation,
    versions=Versions(scores=1, effects=4, figure=1),
    after=("contrast",),
)
