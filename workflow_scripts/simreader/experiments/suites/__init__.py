"""SyntaxGym suites and BLiMP's minimal pairs."""

from simreader.experiments import Kind, Versions

from .plan import plan_suites
from .schema import Suites

KIND = Kind(Suites, plan_suites, Versions(scores=2, effects=3, figure=1))
