"""A trial-order experiment follows a garden-path effect as a model reads through a list."""

from simreader.experiments import DATA_TABLE, Kind, Versions

from .plan import plan_trial_order
from .schema import TrialOrder

KIND = Kind(
    schema=TrialOrder,
    plan=plan_trial_order,
    versions=Versions(scores=4, effects=5, figure=1),
    layout=("panels",),
    responses=("residual",),
    tables={"penalties": DATA_TABLE},
)
