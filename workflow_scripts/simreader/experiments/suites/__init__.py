"""Test suites, such as SyntaxGym's and BLiMP's, ask whether a model prefers what is grammatical."""

from simreader.experiments import Kind, TableInfo, Versions

from .plan import plan_suites
from .schema import Suites

KIND = Kind(
    schema=Suites,
    plan=plan_suites,
    versions=Versions(scores=3, effects=4, figure=1),
    tables={
        "predictions": TableInfo(title="Each prediction"),
        "coverage": TableInfo(title="Items that were judged"),
    },
)
