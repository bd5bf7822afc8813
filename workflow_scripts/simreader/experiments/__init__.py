"""The kinds of experiment, and the names with which a kind or a plugin plans its jobs.

To add a kind, read `Kind` and then `ExperimentPlanner`. Its jobs import from `measuring`,
`effect_tables` and `style`. This file loads neither torch nor pandas, so that planning stays quick.
"""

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

# Each of these is a `type` in a study file, and the name of that kind's folder.
KINDS = ("contrast", "reading_times", "trial_order", "priming", "suites", "separation")


def load_kinds(plugins: Mapping[str, str]) -> dict[str, Kind]:
    """Return the built-in kinds by name, and those of a study's plugins, given their folders."""
    kinds = {name: load_kind(f"{__name__}.{name}") for name in KINDS}
    for name, folder in plugins.items():
        kinds[name] = load_plugin(name, folder)
    return kinds
