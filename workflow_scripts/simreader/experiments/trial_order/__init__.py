"""How a garden-path effect changes as a model reads through a list."""

from simreader.experiments import Kind, Versions

from .plan import plan_trial_order
from .schema import TrialOrder

KIND = Kind(
    TrialOrder, plan_trial_order, Versions(scores=3, effects=4, figure=1), layout=("panels",)
)
