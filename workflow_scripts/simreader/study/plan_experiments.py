"""Plans an experiment's jobs: scores, effects, fits and figures."""

from dataclasses import replace

from simreader.study import experiment_schema as schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.effect import condition_weights
from simreader.study.experiment_specs import (
    ContrastEffects,
    ContrastFigure,
    ContrastScores,
    StimulusSet,
    SuiteEffects,
    SuiteFigure,
    SuiteScores,
)
from simreader.study.plan_adaptive import plan_priming, plan_reading_times, plan_trial_order
from simreader.study.setting import Setting
from simreader.study.work import scoring


def plan_experiment(draft: Draft, name: str, groups: dict[str, list[PlannedModel]]) -> None:
    experiment = draft.study.experiments[name]
    for group in experiment.models:
        draft.file.require(("experiments", name, "models"), group, groups, "group of models")
    models = [model for group in experiment.models for model in groups[group]]
    setting = Setting(draft, name, experiment, models)
    match experiment:
        case schema.Contrast():
            _plan_contrast(setting, experiment)
        case schema.ReadingTimes():
            plan_reading_times(setting, experiment)
        case schema.TrialOrder():
            plan_trial_order(setting, experiment)
        case schema.Priming():
            plan_priming(setting, experiment)
        case schema.Suites():
            _plan_suites(setting, experiment)


def _plan_contrast(setting: Setting, contrast: schema.Contrast) -> None:
    draft, languages = setting.draft, [table.language for table in contrast.stimuli]
    # A model that knows none of the items' languages takes no part.
    setting = replace(setting, models=[m for m in setting.models if any(map(m.reads, languages))])
    # A few items do not need a GPU, and on a cluster do not get one.
    compute = replace(draft.compute, device=draft.compute.device.replace("cuda", "auto"))
    sets, sources, all_scores = [], [], []
    for index, table in enumerate(contrast.stimuli):
        key = setting.key("stimuli", index)
        sheet, found = setting.sheet(key, table, "stimuli")
        readers = [m for m in setting.models if m.reads(table.language)]
        if not readers:
            raise draft.file.error(key, f"none of the models is trained on '{table.language}'")
        scores = []
        # One job scores all the models of a corpus, since starting it costs more than a model does.
        for corpus in dict.fromkeys(model.entry.corpus for model in readers):
            models = [model for model in readers if model.entry.corpus == corpus]
            folders = tuple(sorted({model.entry.folder for model in models}))
            spec = ContrastScores(compute, gather_notes([*models, found]), sheet, folders)
            work = scoring(max(model.parameters for model in models), 200 * len(models), False)
            scores.append(
                draft.add(spec, [found.download, *(model.spec for model in models)], work)
            )
        tables = tuple(dict.fromkeys(str(spec.table) for spec in scores))
        sets.append(StimulusSet(table.language or "", sheet, tables))
        sources.append(found)
        all_scores += scores
    effects = ContrastEffects(
        **setting.common(sources),
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.regions or ()),
    )
    draft.add(effects, [*all_scores, *(found.download for found in sources)])
    audited = [
        (each.language, each.stimuli, found) for each, found in zip(sets, sources, strict=True)
    ]
    setting.add_audit(audited, dict(effects.weights))
    by = (*(["language"] if sets[0].language else []), "corpus")
    setting.add_fits(effects, setting.default_fit(effects, by=by))
    setting.add_figure(ContrastFigure, effects, effect=contrast.effect)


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
