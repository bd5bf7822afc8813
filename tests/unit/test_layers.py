"""Which folder may import which. `docs/architecture.md` has the same table."""

import ast

import pytest

from simreader.experiments import KINDS
from support.helpers import ROOT

PACKAGE = ROOT / "workflow_scripts/simreader"
STAGES = ["corpora", "models", "training", "scoring", "materials", "stats", "study"]
TABLES = ["models.architectures", "training.optimisers", "scoring.measures"]
COMMANDS = ("reference.py", "warm.py")
MAY_IMPORT = {
    "core": [],
    "corpora": [],
    "models": ["corpora"],
    "training": ["models", "corpora"],
    "scoring": ["models", "corpora"],
    "materials": ["scoring", "models", "corpora"],
    "stats": [],
    "study": ["corpora.registry", "corpora.formats", "corpora.download", *TABLES],
    "experiments": STAGES,
    "report": [*STAGES, "experiments"],
    "runner": [*STAGES, "experiments", "report"],
    "terminal": ["runner", "study.plan", "training.meter"],
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level < 2, path
            yield from (f"{node.module}.{name.name}" for name in node.names if not node.level)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_every_folder_has_a_row():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_its_row_names_and_no_kind(folder):
    allowed = tuple(f"simreader.{each}." for each in ["core", folder, *MAY_IMPORT[folder]])
    kinds = tuple(f"simreader.experiments.{kind}." for kind in KINDS)
    for path in (PACKAGE / folder).rglob("*.py"):
        for name in imported(path):
            assert not name.startswith(("snakemake", *kinds)), path
            if name.startswith("simreader.") and path.name not in COMMANDS:
                assert name.startswith(allowed), (path, name)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_the_same_files(kind):
    names = {path.stem for path in (PACKAGE / "experiments" / kind).glob("*.py")}
    assert names >= {"__init__", "schema", "plan", "measure", "effects", "figure", "methods"}
