"""Plans an experiment's jobs: scores, effects, fits and figures."""

from simreader.study import experiment_schema as schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.experiment_specs import SuiteEffects, SuiteFigure, SuiteScores
from simreader.study.plan_adaptive import plan_priming, plan_reading_times, plan_trial_order
from simreader.study.plan_contrast import plan_contrast
from simreader.study.plan_separation import plan_separation
from simreader.study.setting import Setting
from simreader.study.work import scoring


def plan_experiment(draft: Draft, name: str, groups: dict[str, list[PlannedModel]]) -> None:
    experiment = draft.study.experiments[name]
    for group in experiment.models:
        draft.file.require(("experiments", name, "models"), group, groups, "group of models")
    models = [model for group in experiment.models for model in groups[group]]
    setting = Setting(draft, name, experiment, models)
    if isinstance(experiment, schema.ReadingTimes | schema.TrialOrder | schema.Suites):
        setting = setting.among_readers_of(setting.key("models"), None)
    match experiment:
        case schema.Contrast():
            plan_contrast(setting, experiment)
        case schema.ReadingTimes():
            plan_reading_times(setting, experiment)
        case schema.TrialOrder():
            plan_trial_order(setting, experiment)
        case schema.Priming():
            plan_priming(setting, experiment)
        case schema.Suites():
            _plan_suites(setting, experiment)
        case schema.Separation():
            plan_separation(setting, experiment)


def _plan_suites(setting: Setting, experiment: schema.Suites) -> None:
    draft = setting.draft
    sources = [
        draft.find(setting.key("suites", index), name, "suites")
        for index, name in enumerate(experiment.suites)
    ]
    files = tuple(file for source in sources for file in source.files)
    scores = [
        draft.add(
            SuiteScores(
                draft.compute,
                gather_notes([model, *sources]),
                model.entry.folder,
                files,
                experiment.items,
            ),
            [model.spec, *(source.download for source in sources)],
            scoring(
                model.parameters, 140 * (experiment.items or 1000), False
            ),  # as if all of BLiMP
        )
        for model in setting.models
    ]
    effects = SuiteEffects(
        **setting.common(sources),
        suites=files,
        scores=tuple(str(each.table) for each in scores),
        keep_unknown=experiment.unknown == "keep",
    )
    draft.add(effects, scores)
    setting.add_fits(
        effects, setting.default_fit(effects, formula="correct ~ 1", by=("label", "model", "suite"))
    )
    setting.add_figure(SuiteFigure, effects)
