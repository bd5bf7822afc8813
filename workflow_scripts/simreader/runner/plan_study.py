"""Makes the plan of a study, from the study and the files that it names."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import Field

from simreader.config.fields import Name, Section
from simreader.config.load import load_study
from simreader.experiments import KINDS, ExperimentPlanner, load_kinds
from simreader.experiments.base.kind import schema_of
from simreader.planning.builder import PlanBuilder
from simreader.planning.packs import plan_packs
from simreader.planning.plan import Plan
from simreader.planning.trained_models import ModelPlanner
from simreader.report.plan import plan_report, plan_summary

_SHARED_FOLDERS = "corpora downloads imported logs models scores searches texts trials".split()


class _Plugins(Section):
    plugins: dict[Name, str] = Field({})


def plan_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Plan:
    file = load_study(path, overrides or {})
    plugins: dict[str, str] = {}
    for name, folder in file.validated(_Plugins, ["plugins"]).plugins.items():
        if name.lower() in (*KINDS, *plugins):
            raise file.error(["plugins", name], "there is a kind of this name already")
        plugins[name.lower()] = str(file.beside(folder))
    kinds = load_kinds(plugins)
    study = file.validated(schema_of(kinds))
    if study.name.lower() in _SHARED_FOLDERS:
        raise file.error(["name"], f"results/{study.name} is shared by all studies")
    rules = [file.beside(each) for each in study.custom_rules or ()]
    for missing in (each for each in rules if not each.is_file()):
        raise file.error(["custom_rules"], f"no file was found at {missing}")
    builder = PlanBuilder(file, study)
    planner = ModelPlanner(builder)
    groups = {name: planner.group(name) for name in study.models}
    models = [model for name in sorted(groups) for model in groups[name]]
    plan_packs(builder, models)
    plan_summary(builder, models)
    taken = ["models", *(name.lower() for name in study.experiments)]
    order = [*TopologicalSorter({name: each.after for name, each in kinds.items()}).static_order()]
    places = {
        n: (order.index(each.type), bool(each.follows)) for n, each in study.experiments.items()
    }
    for name, experiment in sorted(study.experiments.items(), key=lambda each: places[each[0]]):
        if taken.count(name.lower()) > 1:
            raise file.error(["experiments", name], "other tables have this name already")
        for group in experiment.models:
            file.require(("experiments", name, "models"), group, groups, "group of models")
        kind, listed = kinds[experiment.type], [m for g in experiment.models for m in groups[g]]
        kind.plan(ExperimentPlanner(builder, name, kind, listed), experiment)
    plan_report(builder, models, kinds, plugins)
    config = file.content | {"custom_targets": study.custom_targets or []}
    rest = study.compute.threads, config, plugins, [str(each.resolve()) for each in rules]
    return Plan(study.name, builder.jobs, builder.compute, *rest)
