"""An example of a plugin: how a sentence's mean surprisal depends on its length."""

from simreader.experiments import Kind, Versions

from .plan import plan_length
from .schema import Length

KIND = Kind(Length, plan_length, Versions(scores=1, effects=1, figure=1))
