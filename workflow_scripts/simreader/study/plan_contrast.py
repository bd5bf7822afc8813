"""Plans a contrast, and what can be added to it: frequency, snapshots and people."""

from dataclasses import replace

from simreader.study import experiment_schema as schema
from simreader.study.analysis_specs import (
    ExposureFigure,
    FrequencyFigure,
    PeopleEffects,
    PeopleFigure,
    Readers,
)
from simreader.study.draft import gather_notes
from simreader.study.effect import condition_weights
from simreader.study.experiment_specs import (
    ContrastEffects,
    ContrastFigure,
    ContrastScores,
    StimulusSet,
    frequency_columns,
)
from simreader.study.inputs import Found
from simreader.study.setting import Setting, changed_fit
from simreader.study.specs import Training
from simreader.study.work import scoring


def plan_contrast(setting: Setting, contrast: schema.Contrast) -> None:
    effects, sources = _add_effects(setting, contrast, snapshots=False)
    audited = [
        (each.language, each.stimuli, found)
        for each, found in zip(effects.sets, sources, strict=True)
    ]
    setting.add_audit(audited, dict(effects.weights))
    by = (*(["language"] if effects.sets[0].language else []), "corpus")
    main, others = setting.default_fit(effects, by=by), {}
    setting.add_figure(ContrastFigure, effects, effect=contrast.effect)
    if contrast.people:
        _add_people(setting, contrast, effects)
    if contrast.frequency:
        total, *each = frequency_columns(effects.counted)
        others["frequency"] = replace(main, covariates=(total,))
        others["frequencies"] = replace(main, covariates=tuple(each))
        title = f"{setting.title} and word frequency"
        setting.add_figure(
            FrequencyFigure, effects, "frequency", effect=contrast.effect, title=title
        )
    setting.add_fits(effects, main, others)
    if contrast.snapshots:
        _add_snapshots(setting, contrast)


def _add_effects(
    setting: Setting, contrast: schema.Contrast, snapshots: bool
) -> tuple[ContrastEffects, list[Found]]:
    draft, languages = setting.draft, [table.language for table in contrast.stimuli]
    # A model that knows none of the items' languages takes no part.
    setting = replace(setting, models=[m for m in setting.models if any(map(m.reads, languages))])
    counted = _counted(setting) if contrast.frequency and not snapshots else ()
    sets, sources, all_scores = [], [], []
    for index, table in enumerate(contrast.stimuli):
        key = setting.key("stimuli", index)
        sheet, found = draft.sheet(key, table, "stimuli")
        if snapshots and not any(model.reads(table.language) for model in setting.models):
            continue
        scores = []
        for models in setting.among_readers_of(key, table.language).by_corpus():
            spec = ContrastScores(
                setting.light_compute,
                gather_notes([*models, found]),
                sheet,
                tuple(sorted({model.entry.folder for model in models})),
                table.language if any(model.needs_language for model in models) else None,
                counted,
                snapshots,
            )
            sentences = 200 * len(models) * (100 if snapshots else 1)
            work = scoring(max(model.parameters for model in models), sentences, False)
            scores.append(
                draft.add(spec, [found.download, *(model.spec for model in models)], work)
            )
        tables = tuple(dict.fromkeys(str(spec.table) for spec in scores))
        sets.append(StimulusSet(table.language or "", sheet, tables))
        sources.append(found)
        all_scores += scores
    effects = ContrastEffects(
        **setting.common(sources, "snapshots" if snapshots else ""),
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.regions or ()),
        counted=counted,
        snapshots=snapshots,
    )
    return draft.add(effects, [*all_scores, *(found.download for found in sources)]), sources


def _counted(setting: Setting) -> tuple[str, ...]:
    languages = {language for model in setting.models for _, language in model.texts}
    if not languages:
        raise setting.draft.file.error(
            setting.key("frequency"),
            "it needs the word counts of models that this study trains",
        )
    return tuple(sorted(languages))


def _add_snapshots(setting: Setting, contrast: schema.Contrast) -> None:
    watched = [
        model
        for model in setting.models
        if isinstance(model.spec, Training)
        and model.spec.snapshots
        and any(model.reads(table.language) for table in contrast.stimuli)
    ]
    if not watched:
        raise setting.draft.file.error(
            setting.key("snapshots"), "none of the models' groups has `snapshots`"
        )
    effects, _ = _add_effects(replace(setting, models=watched), contrast, snapshots=True)
    title = f"{setting.title} during training"
    setting.add_figure(ExposureFigure, effects, "snapshots", effect=contrast.effect, title=title)


def _add_people(setting: Setting, contrast: schema.Contrast, models: ContrastEffects) -> None:
    draft, groups, sources = setting.draft, [], []
    for index, table in enumerate(contrast.people or ()):
        sheet, found = draft.sheet(setting.key("people", index), table, "people")
        groups.append(Readers(table.label, table.language or "", sheet))
        sources.append(found)
    people = PeopleEffects(
        **replace(setting, models=[]).common(sources, "people"),
        groups=tuple(groups),
        weights=models.weights,
    )
    draft.add(people, [found.download for found in sources])
    others = "".join(f" + other_{number}" for number in range(1, len(models.weights) - 1))
    default = setting.default_fit(
        people,
        formula=f"log_rt ~ contrast{others} + (contrast | reader) + (contrast | item)",
        by=("people", "language"),
        place=f"{draft.file.path}, experiments.{setting.name}.people_fit",
    )
    fit = draft.add(changed_fit(default, contrast.people_fit), [people])
    setting.add_figure(
        PeopleFigure,
        models,
        "people",
        [fit],
        notes=gather_notes([models, people]),
        title=f"{setting.title} in people and in models",
        effect=contrast.effect,
        fit=str(fit.table()),
        fit_key=fit.key,
    )
