"""Makes the plan of a study. Reads the study and the files that it names, and writes nothing."""

from pathlib import Path

from simreader.study.draft import Draft
from simreader.study.inputs import Checksums
from simreader.study.load import load_study
from simreader.study.plan import Plan
from simreader.study.plan_experiments import plan_experiment
from simreader.study.plan_models import ModelPlanner
from simreader.study.plan_report import plan_report, plan_summary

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
    plan_summary(draft, models)
    taken = ["models", *(name.lower() for name in study.experiments)]
    # A separation refers to contrasts, so it is planned after them.
    for name in sorted(study.experiments, key=lambda n: study.experiments[n].type == "separation"):
        if taken.count(name.lower()) > 1:
            raise draft.file.error(["experiments", name], "other tables have this name already")
        plan_experiment(draft, name, groups)
    plan_report(draft, models)
    return Plan(study.name, draft.jobs, draft.compute, study.compute.threads)
