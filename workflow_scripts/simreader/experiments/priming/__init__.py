"""What adapting to one structure does to sentences that share its words or its syntax."""

from simreader.experiments import Kind, Versions

from .plan import plan_priming
from .schema import Priming

KIND = Kind(Priming, plan_priming, Versions(scores=2, effects=3, figure=1))
