"""A kind of experiment, ours or a user's: a folder whose `__init__.py` holds its `KIND`."""

import ast
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from simreader.config.schema import Study, study_schema
from simreader.core import Frozen, SimreaderError
from simreader.core.specs import InputFile, code_files
from simreader.experiments.base.schema import BaseExperiment

# The files that serve one step only. In our own kinds, so do those that begin with these words.
_OWN_FILES = {
    "scores": ("measure",),
    "effects": ("effects",),
    "figure": ("figure",),
    "report": ("methods", "findings"),
}
_PLUGIN = "simreader_plugin_"
_PACKAGE = Path(__file__).parents[2]
SHARED_DRAWING = [
    _PACKAGE / "experiments/style.py",
    *(_PACKAGE / "figures" / f"{name}.py" for name in ("save", "labels", "units")),
    *(_PACKAGE / "stats" / name for name in ("intervals.py", "groups.py", "R/fit.R")),
]


class Versions(Frozen):
    """Raise one when a change to the code alters that step's output."""

    scores: int = 1
    effects: int = 1
    figure: int = 1


class Kind(Frozen):
    schema: type[BaseExperiment]
    plan: Callable[[Any, Any], None]  # of an `ExperimentPlanner`, and the experiment's settings
    versions: Versions = Versions()
    after: tuple[str, ...] = ()  # the kinds whose tables it reads
    layout: tuple[str, ...] = ()  # those of `x`, `colour` and `panels` that its figure follows
    package: str = ""  # set when it is loaded

    def code(self, step: str) -> tuple[InputFile, ...]:
        """The files whose content enters a step's hash. Our numbers go by `versions` instead."""
        is_plugin = self.package.startswith(_PLUGIN)
        if step in ("scores", "effects") and not is_plugin:
            return ()
        others = tuple(word for each, own in _OWN_FILES.items() if each != step for word in own)
        folder = Path(sys.modules[self.package].__path__[0])
        files = sorted(folder.rglob("[!.]*.py"))
        if is_plugin:
            unused = _not_imported({folder / f"{name}.py" for name in others}, files)
        else:
            unused = {path for path in files if path.name.startswith(others)}
        shared = SHARED_DRAWING if step == "figure" else []
        return code_files(*(path for path in files if path not in unused), *shared)


def _not_imported(candidates: set[Path], files: list[Path]) -> set[Path]:
    """Return the candidates that none of a plugin's other files imports, even through another."""
    unused, to_read = set(candidates), [path for path in files if path not in candidates]
    while to_read:
        names = _names_imported(to_read.pop())
        imported = {path for path in unused if path.stem in names and path.is_file()}
        unused -= imported
        to_read += imported
    return unused


def _names_imported(path: Path) -> set[str]:
    """Return the names in a file's imports, but for those from simreader itself."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # the step that runs this file will report it
        return set()
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None) or ""
            if module.partition(".")[0] != "simreader":
                names.update(module.split("."), *(alias.name.split(".") for alias in node.names))
    return names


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
    return load_kind(package)


def schema_of(kinds: Mapping[str, Kind]) -> type[Study]:
    return study_schema({name: kind.schema for name, kind in kinds.items()})
