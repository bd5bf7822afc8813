"""Make the plan of a study, from the study file and the files that it names."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import Field

from simreader.config.fields import Name, Section
from simreader.config.load import StudyFile, load_study
from simreader.config.schema import Study
from simreader.core import RESULTS, SimreaderError
from simreader.experiments import KINDS, ExperimentPlanner, load_kinds
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.experiments.base.kind import Kind, schema_of
from simreader.experiments.base.masked_models import check_masked_models, with_masked_measures
from simreader.experiments.base.offers import Offer
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.packs import plan_packs
from simreader.planning.plan import Plan
from simreader.planning.trained_models import ModelPlanner
from simreader.report.plan import plan_report, plan_summary

_SHARED_FOLDERS = "corpora downloads imported logs models scores searches texts trials".split()


class _Plugins(Section):
    """The key `plugins` is read first, since the schema of experiments depends on it."""

    plugins: dict[Name, str] = Field({})


def plan_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Plan:
    """Read and check a study file, with any changes to its keys, and return its plan."""
    if RESULTS.is_file():  # Ibex gives its file of results this very name.
        raise SimreaderError(
            f"{RESULTS.resolve()} is a file, and simreader needs that name for its folder. "
            "Rename or move the file, and give its new `path` in the study."
        )
    file = load_study(path, overrides or {})
    plugins = _plugin_folders(file)
    kinds = load_kinds(plugins)
    study = with_masked_measures(file.validated(schema_of(kinds)))
    if study.name.lower() in _SHARED_FOLDERS:
        raise file.error(["name"], f"results/{study.name} is shared by all studies")
    custom_rules = _custom_rule_files(file, study)

    builder = PlanBuilder(file, study)
    model_planner = ModelPlanner(builder)
    groups = {name: model_planner.group(name) for name in study.models}
    models = [model for name in sorted(groups) for model in groups[name]]
    plan_packs(builder, models)
    plan_summary(builder, models)
    _plan_experiments(builder, kinds, groups)
    plan_report(builder, models, kinds, plugins)

    return Plan(
        study=study.name,
        jobs=builder.jobs,
        compute=builder.compute,
        threads=study.compute.threads,
        config=file.content | {"custom_targets": study.custom_targets or []},
        plugins=plugins,
        custom_rules=custom_rules,
    )


def _plugin_folders(file: StudyFile) -> dict[str, str]:
    folders: dict[str, str] = {}
    for name, folder in file.validated(_Plugins, ["plugins"]).plugins.items():
        if name.lower() in KINDS or name.lower() in folders:
            raise file.error(["plugins", name], "there is a kind of this name already")
        folders[name.lower()] = str(file.resolve_path(folder))
    return folders


def _custom_rule_files(file: StudyFile, study: Study) -> list[str]:
    paths = [file.resolve_path(name) for name in study.custom_rules or ()]
    if missing := [path for path in paths if not path.is_file()]:
        raise file.error(["custom_rules"], f"no file was found at {missing[0]}")
    return [str(path.resolve()) for path in paths]


def _plan_experiments(
    builder: PlanBuilder, kinds: Mapping[str, Kind], groups: Mapping[str, list[PlannedModel]]
) -> None:
    file = builder.file
    experiments = builder.study.experiments
    table_names = ["models", *(name.lower() for name in experiments)]
    offers: dict[str, Offer] = {}
    for name in _in_order_of_planning(builder.study, kinds):
        experiment = experiments[name]
        if table_names.count(name.lower()) > 1:
            raise file.error(["experiments", name], "other tables have this name already")
        models = []
        for group in experiment.models:
            file.require(("experiments", name, "models"), group, groups, "group of models")
            models += groups[group]
        kind = kinds[experiment.type]
        planner = ExperimentPlanner(
            builder=builder, name=name, kind=kind, listed=models, offers=offers
        )
        planned_before = len(builder.plainly_named_specs)
        check_masked_models(experiment, [model.entry for model in models], planner.error)
        kind.plan(planner, experiment)
        add_estimates(planner)
        builder.specs_by_chapter[name] = builder.plainly_named_specs[planned_before:]


def _in_order_of_planning(study: Study, kinds: Mapping[str, Kind]) -> list[str]:
    """Return the experiments' names, each after those whose tables it may read."""
    kinds_read = {name: kind.after for name, kind in kinds.items()}
    order_of_kinds = list(TopologicalSorter(kinds_read).static_order())

    def place(name: str) -> tuple[int, bool]:
        experiment = study.experiments[name]
        return order_of_kinds.index(experiment.type), bool(experiment.follows)

    return sorted(study.experiments, key=place)
