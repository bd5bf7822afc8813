"""A kind of experiment, ours or a user's: a folder whose `__init__.py` holds its `KIND`."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from simreader.config.schema import Study, study_schema
from simreader.core import Frozen, SimreaderError
from simreader.core.source_code import code_matching
from simreader.core.specs import InputFile
from simreader.experiments.base.schema import BaseExperiment
from simreader.experiments.base.tables import TableInfo

_PLUGIN = "simreader_plugin_"


class Versions(Frozen):
    """Raise one when a change to the code alters that step's output."""

    scores: int = 1
    effects: int = 1
    figure: int = 1


class Kind(Frozen):
    """A `type` of experiment: its keys, how it is planned, and what its tables are called."""

    schema: type[BaseExperiment]
    plan: Callable[[Any, Any], None]  # of an `ExperimentPlanner`, and the experiment's settings
    versions: Versions = Versions()
    after: tuple[str, ...] = ()  # the kinds whose offers it takes
    layout: tuple[str, ...] = ()  # those of `x`, `colour` and `panels` that its figure follows
    # By what follows the experiment's name in each file. `COMMON_TABLES` need not be repeated.
    tables: Mapping[str, TableInfo] = field(default_factory=dict)
    package: str = ""  # set when it is loaded, as is the next
    is_plugin: bool = False

    def own_code(self) -> tuple[InputFile, ...]:
        """Return all the Python files of its folder."""
        return code_matching(["**/*.py"], Path(sys.modules[self.package].__path__[0]))

    def step_code(self, shared_code: tuple[str, ...]) -> tuple[InputFile, ...]:
        """Return the files that enter the hash of a step whose spec declares this `shared_code`.

        A step of ours that declares none goes by `versions` alone. Nobody raises a plugin's
        versions at each edit, and any of its files may import another, so all of them always count.
        """
        if not (shared_code or self.is_plugin):
            return ()
        return (*self.own_code(), *code_matching(shared_code))


def load_kind(package: str) -> Kind:
    return replace(import_module(package).KIND, package=package)


def load_plugin(name: str, folder: str) -> Kind:
    """Run a user's folder as a package."""
    package, start = _PLUGIN + name.replace("-", "_"), Path(folder, "__init__.py").resolve()
    spec = spec_from_file_location(package, start)
    if not (start.is_file() and spec and spec.loader):
        raise SimreaderError(f"The plugin '{name}' needs a file {Path(folder, start.name)}.")
    # Cached bytecode goes by a file's size and second, and could hide an edit.
    sys.dont_write_bytecode = True
    for loaded in [each for each in sys.modules if each.partition(".")[0] == package]:
        del sys.modules[loaded]
    sys.modules[package] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    if not isinstance(getattr(module, "KIND", None), Kind):
        raise SimreaderError(f"{Path(folder, start.name)} should set `KIND = Kind(...)`.")
    return replace(load_kind(package), is_plugin=True)


def schema_of(kinds: Mapping[str, Kind]) -> type[Study]:
    return study_schema({name: kind.schema for name, kind in kinds.items()})
