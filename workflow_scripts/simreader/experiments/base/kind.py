"""Describes and loads a kind of experiment: a folder whose `__init__.py` sets `KIND`."""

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

_PLUGIN_PREFIX = "simreader_plugin_"  # so that a plugin's package hides no installed one


class Versions(Frozen):
    """Each step of a kind has a version, which is raised when new code alters the step's output.

    A higher version reruns that step, and the steps that read its results, in every study.

    Attributes:
        scores: The version of `measure`.
        effects: The version of `gather`.
        figure: The version of `draw`.
    """

    scores: int = 1
    effects: int = 1
    figure: int = 1


class Kind(Frozen):
    """A kind of experiment is what a study file chooses with an experiment's `type`.

    Attributes:
        schema: The experiment's keys in the study file.
        plan: The function that adds an experiment's jobs to the plan. It is given an
            `ExperimentPlanner`, and the experiment's settings as an instance of `schema`.
        versions: The version of each step's method.
        after: The kinds whose offers it takes, and which are therefore planned before it.
        layout: Those of `x`, `colour` and `panels` that a study can choose for its figure.
        tables: How the report treats each of its tables, by what follows the experiment's name in
            the table's file name. Those of `COMMON_TABLES` need not be repeated.
        responses: The columns of its tables that are in the unit of the experiment's `measure`.
        package: The name under which its folder was imported. Loading sets this.
        is_plugin: Whether it is a user's, and not part of simreader. Loading sets this too.
    """

    schema: type[BaseExperiment]
    plan: Callable[[Any, Any], None]
    versions: Versions = Versions()
    after: tuple[str, ...] = ()
    layout: tuple[str, ...] = ()
    tables: Mapping[str, TableInfo] = field(default_factory=dict)
    responses: tuple[str, ...] = ()
    package: str = ""
    is_plugin: bool = False

    @property
    def states_findings(self) -> bool:
        """Say whether it has a `findings.py`."""
        return Path(sys.modules[self.package].__path__[0], "findings.py").exists()

    @property
    def findings_task(self) -> str:
        """Return the function that states its findings, as `module:name`."""
        if self.states_findings:
            return f"{self.package}.findings:find"
        return "simreader.experiments.base.estimates.terms:term_findings"

    def own_code(self) -> tuple[InputFile, ...]:
        """Return all the Python files of its folder."""
        folder = Path(sys.modules[self.package].__path__[0])
        return code_matching(["**/*.py"], folder)

    def step_code(self, shared_code: tuple[str, ...]) -> tuple[InputFile, ...]:
        """Return the files that enter the hash of a step whose spec declares this `shared_code`.

        A built-in step that declares none goes by `versions` alone. Nobody raises a plugin's
        versions at each edit, and any of its files may import another, so all of them always count.
        """
        if shared_code or self.is_plugin:
            return (*self.own_code(), *code_matching(shared_code))
        return ()


def load_kind(package: str) -> Kind:
    """Import a package by its full name, and return the kind that it declares."""
    return replace(import_module(package).KIND, package=package)


def load_plugin(name: str, folder: str) -> Kind:
    """Run a user's folder as a package, and return the kind that it declares."""
    package = _PLUGIN_PREFIX + name.replace("-", "_")
    init_file = Path(folder, "__init__.py")
    import_spec = spec_from_file_location(package, init_file.resolve())
    if not (init_file.is_file() and import_spec and import_spec.loader):
        raise SimreaderError(f"The plugin '{name}' needs a file {init_file}.")

    # Cached bytecode goes by a file's size and second, and could hide an edit.
    sys.dont_write_bytecode = True
    _forget_package(package)
    module = module_from_spec(import_spec)
    sys.modules[package] = module
    import_spec.loader.exec_module(module)
    if not isinstance(getattr(module, "KIND", None), Kind):
        raise SimreaderError(f"{init_file} should set `KIND = Kind(...)`.")
    return replace(load_kind(package), is_plugin=True)


def _forget_package(package: str) -> None:
    """Drop a package and its modules from Python's cache, so that they are read from disk again."""
    for module_name in list(sys.modules):
        if module_name == package or module_name.startswith(f"{package}."):
            del sys.modules[module_name]


def schema_of(kinds: Mapping[str, Kind]) -> type[Study]:
    """Return the schema of a study file whose experiments can be of these kinds."""
    return study_schema({name: kind.schema for name, kind in kinds.items()})
