"""Makes the plan of a study. Reads the study and the files that it names, and writes nothing."""

from pathlib import Path

from simreader.study.draft import Draft, gather_notes
from simreader.study.inputs import Checksums
from simreader.study.load import load_study
from simreader.study.plan import Plan
from simreader.study.plan_experiments import plan_experiment
from simreader.study.plan_models import ModelPlanner
from simreader.study.specs import Summary

_SHARED_FOLDERS = (
    "corpora",
    "downloads",
    "imported",
    "logs",
    "models",
    "scores",
    "searches",
    "texts",
    "trials",
)


def plan_study(path: Path, checksums: Checksums | None = None) -> Plan:
    draft = Draft(load_study(path), checksums or Checksums())
    study = draft.study
    if study.name.lower() in _SHARED_FOLDERS:
        raise draft.file.error(["name"], f"results/{study.name} is shared by all studies")
    planner = ModelPlanner(draft)
    groups = {name: planner.group(name) for name in study.models}
    models = [model for name in sorted(groups) for model in groups[name]]
    entries = tuple(model.entry for model in models)
    draft.add(
        Summary(study.name, "models", gather_notes(models), entries),
        [model.spec for model in models],
    )
    for name in study.experiments:
        if (
            name.lower() == "models"
            or [each.lower() for each in study.experiments].count(name.lower()) > 1
        ):
            raise draft.file.error(["experiments", name], "other tables have this name already")
        plan_experiment(draft, name, groups)
    return Plan(study.name, draft.jobs, draft.compute, study.compute.threads)
