"""The kinds of experiment, and what planning one takes. Nothing here loads torch or pandas."""

from collections.abc import Mapping

from simreader.core.specs import TableSpec
from simreader.experiments.base.kind import Kind, Versions, load_kind, load_plugin
from simreader.experiments.base.planner import ExperimentPlanner
from simreader.experiments.base.schema import Adaptive, BaseExperiment, Stimuli
from simreader.experiments.base.specs import (
    MODEL_COLUMNS,
    Adaptation,
    Effects,
    Levels,
    Scores,
)
from simreader.experiments.base.tables import DATA_TABLE, TableInfo, TableRole
from simreader.figures.specs import Figure

__all__ = [
    "DATA_TABLE",
    "MODEL_COLUMNS",
    "Adaptation",
    "Adaptive",
    "BaseExperiment",
    "Effects",
    "ExperimentPlanner",
    "Figure",
    "Kind",
    "Levels",
    "Scores",
    "Stimuli",
    "TableInfo",
    "TableRole",
    "TableSpec",
    "Versions",
]

# Each `type` of a study file, which is also the name of its folder
KINDS = ("contrast", "reading_times", "trial_order", "priming", "suites", "separation")


def load_kinds(plugins: Mapping[str, str]) -> dict[str, Kind]:
    ours = {name: load_kind(f"{__name__}.{name}") for name in KINDS}
    return ours | {name: load_plugin(name, folder) for name, folder in plugins.items()}
