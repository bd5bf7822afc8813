"""Which part of the package may import which. `docs/architecture.md` has the same table."""

import ast
import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from simreader.experiments import KINDS
from support.helpers import ROOT

PACKAGE = ROOT / "workflow_scripts/simreader"

# From the lowest layer up. Besides what its row names, each may import `core` and the version in
# `simreader/__init__.py`. Planning must start quickly, so its two rows name single modules.
MAY_IMPORT = {
    "core": [],
    "demo": [],
    "corpora": ["demo"],
    "models": ["corpora"],
    "training": ["corpora", "models"],
    "scoring": ["corpora", "models", "training.kernels"],
    "materials": ["demo", "corpora", "models", "scoring"],
    "sheets": ["models", "scoring", "materials"],
    "stats": [],
    "config": ["corpora.formats", "models.architectures", "training.optimisers"],
    "planning": [
        "corpora.download",
        "corpora.formats",
        "corpora.registry",
        "models.architectures",
        "models.record",
        "training.optimisers",
        "stats.specs",
        "config",
    ],
    "figures": ["models", "scoring", "stats", "config"],
    "experiments": ["corpora", "models", "scoring", "materials", "stats", "config", "planning", "figures"],
    "scorecard": ["materials", "stats", "figures", "experiments"],
    "report": ["corpora", "models", "training", "stats", "config", "planning", "figures", "experiments", "scorecard"],
    "runner": ["corpora", "models", "training", "materials", "stats", "config", "planning", "figures", "experiments", "scorecard", "report"],
    "api": ["models", "sheets"],
    "cli": ["models", "sheets", "runner", "api"],
    "__main__": ["cli"],
}  # fmt: skip


@dataclass(frozen=True)
class Import:
    """One module's import of another. Both have their full names."""

    importer: str
    module: str
    is_relative: bool


def imports_in(package_folder):
    """Return all of a package's imports, also those inside functions and those only for types."""
    paths = {}
    for path in sorted(package_folder.rglob("*.py")):
        parts = path.relative_to(package_folder.parent).with_suffix("").parts
        paths[".".join(parts).removesuffix(".__init__")] = path

    imports = []
    for importer, path in paths.items():
        package = ".".join(path.parent.relative_to(package_folder.parent).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imports += [Import(importer, alias.name, is_relative=False) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                for module in modules_named_by(node, package, known_modules=paths):
                    imports.append(Import(importer, module, is_relative=node.level > 0))
    return imports


def modules_named_by(node, package, known_modules):
    """Return what `from a import b` imports: `a.b` if that is a module, and otherwise `a`."""
    source = resolve_name("." * node.level + (node.module or ""), package)
    modules = set()
    for alias in node.names:
        submodule = f"{source}.{alias.name}"
        modules.add(submodule if submodule in known_modules else source)
    return sorted(modules)


def is_within(module, package):
    """Say whether a module is this package, or lies anywhere inside it."""
    return module == package or module.startswith(f"{package}.")


def find_cycle(imports):
    """Return the modules of one import cycle, or an empty set if there is none."""
    graph = TopologicalSorter()
    for statement in imports:
        graph.add(statement.importer, statement.module)
        # Python first runs the packages around a module, but for those that it is already in.
        package = statement.module.rpartition(".")[0]
        while package and not is_within(statement.importer, package):
            graph.add(statement.importer, package)
            package = package.rpartition(".")[0]
    try:
        graph.prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


@pytest.fixture(scope="module")
def imports():
    return imports_in(PACKAGE)


def imports_of_layer(imports, layer):
    """Return a layer's imports of other parts of simreader, but for those that all may import."""
    always_allowed = ["simreader.core", f"simreader.{layer}"]
    outward = []
    for statement in imports:
        if not is_within(statement.importer, f"simreader.{layer}"):
            continue
        is_allowed = any(is_within(statement.module, package) for package in always_allowed)
        if statement.module.startswith("simreader.") and not is_allowed:
            outward.append(statement)
    return outward


def test_every_folder_and_file_has_a_row():
    folders = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.glob("*/**/*.py")}
    files = {path.stem for path in PACKAGE.glob("*.py")}
    assert folders | files == {"__init__", *MAY_IMPORT}


def test_the_file_with_the_version_imports_nothing(imports):
    assert [statement for statement in imports if statement.importer == "simreader"] == []


def test_a_row_names_only_lower_layers():
    lower_layers = set()
    for layer, row in MAY_IMPORT.items():
        assert {name.partition(".")[0] for name in row} <= lower_layers, layer
        lower_layers.add(layer)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_what_its_row_names(imports, layer):
    for statement in imports_of_layer(imports, layer):
        allowed = [f"simreader.{name}" for name in MAY_IMPORT[layer]]
        assert any(is_within(statement.module, package) for package in allowed), statement


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_row_names_only_what_its_layer_needs(imports, layer):
    modules = {statement.module for statement in imports_of_layer(imports, layer)}
    for name in MAY_IMPORT[layer]:
        assert any(is_within(module, f"simreader.{name}") for module in modules), name


def test_the_page_on_architecture_has_the_same_table():
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.partition("## The folders")[2].partition("\n#")[0]
    rows = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|.*\|(.*)\|$", section)
    assert {layer: re.findall(r"`(.+?)`", names) for layer, names in rows} == MAY_IMPORT


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_outside_a_kind_imports_it(imports, kind):
    """That holds for other kinds, for what kinds share, and for all other layers."""
    package = f"simreader.experiments.{kind}"
    for statement in imports:
        if is_within(statement.module, package):
            assert is_within(statement.importer, package), statement


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_imports_its_own_files_relatively_and_no_others(imports, kind):
    """A copy of its folder then works as a plugin."""
    package = f"simreader.experiments.{kind}"
    for statement in imports:
        if is_within(statement.importer, package):
            assert statement.is_relative == is_within(statement.module, package), statement


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_the_same_files(kind):
    names = {path.stem for path in (PACKAGE / "experiments" / kind).glob("*.py")}
    assert names >= {"__init__", "schema", "plan", "measure", "effects", "figure", "methods"}


def test_the_package_never_imports_snakemake(imports):
    assert [statement for statement in imports if statement.module.startswith("snakemake")] == []


def test_there_is_no_import_cycle(imports):
    assert find_cycle(imports) == set()


@pytest.mark.parametrize(
    ("file", "code", "cycle"),
    [
        ("inner/last.py", "import json", set()),
        ("inner/last.py", "import toy.first", {"toy.first", "toy.inner.last"}),
        ("inner/last.py", "from toy import first", {"toy.first", "toy.inner.last"}),
        ("inner/last.py", "from ..first import name", {"toy.first", "toy.inner.last"}),
        ("inner/last.py", "def later():\n    from .. import first", {"toy.first", "toy.inner.last"}),
        ("inner/__init__.py", "from ..first import name", {"toy.first", "toy.inner"}),
    ],
)  # fmt: skip
def test_a_cycle_is_found_however_its_last_import_is_written(file, code, cycle):
    Path("toy/inner").mkdir(parents=True)
    for empty_file in ("__init__.py", "inner/__init__.py", "inner/last.py"):
        Path("toy", empty_file).touch()
    Path("toy/first.py").write_text("from toy.inner.last import name")
    Path("toy", file).write_text(code)
    assert find_cycle(imports_in(Path("toy"))) == cycle
