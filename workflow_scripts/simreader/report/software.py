"""Finds the versions of the software that made a study's models, fits and page."""

import platform
from collections import Counter, defaultdict
from collections.abc import Iterable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import simreader
from simreader.config.model_groups import PretrainedModel
from simreader.config.schema import Study
from simreader.core import read_json
from simreader.models.record import ModelRecord

_PACKAGES = ("torch", "numpy", "pandas", "matplotlib", "snakemake")


def may_use_wordfreq(study: Study) -> bool:
    """Say whether the page must credit wordfreq, from which word frequencies come by default."""
    return any(
        experiment.type == "reading_times" or getattr(experiment, "uses_wordfreq", False)
        for experiment in study.experiments.values()
    )


def python_versions(study: Study) -> dict[str, str]:
    """Return the installed versions of Python and of the packages that a study uses."""
    packages = list(_PACKAGES)
    if may_use_wordfreq(study):
        packages.append("wordfreq")
    has_pretrained = any(isinstance(group, PretrainedModel) for group in study.models.values())
    if has_pretrained and find_spec("transformers"):
        packages.append("transformers")
    versions = {"simreader": simreader.__version__, "Python": platform.python_version()}
    return versions | {package: version(package) for package in packages}


def r_versions_used(study_folder: Path) -> dict[str, str]:
    """Return the versions of R and its packages from the receipts, since fits outlive updates."""
    versions: dict[str, set[str]] = defaultdict(set)
    for receipt in sorted(study_folder.glob(".receipts/*.json")):
        for package, package_version in read_json(receipt).get("r", {}).items():
            versions[package].add(package_version)
    return {package: " and ".join(sorted(used)) for package, used in versions.items()}


def count_training_setups(model_folders: Iterable[str]) -> Counter[str]:
    """Count the models by the software and device that trained them, as their records say."""
    setups: Counter[str] = Counter()
    for folder in model_folders:
        record = ModelRecord.load(Path(folder))
        if record.device is None:
            continue
        software = record.software
        setup = f"simreader {software['simreader']} and torch {software['torch']}"
        setup += f" on {record.device}"
        if record.mixed_precision:
            setup += ", in mixed precision"
        setups[setup] += 1
    return setups
