"""Plans the measurement of how far apart models keep two languages."""

import re
from collections.abc import Iterator
from dataclasses import replace

from simreader.study import experiment_schema as schema
from simreader.study.analysis_specs import (
    Related,
    SeparationEffects,
    SeparationFigure,
    SeparationScores,
)
from simreader.study.draft import gather_notes
from simreader.study.experiment_specs import ContrastEffects
from simreader.study.setting import Setting
from simreader.study.specs import HuggingFace
from simreader.study.work import scoring


def plan_separation(setting: Setting, experiment: schema.Separation) -> None:
    draft = setting.draft
    texts = [draft.text(setting.key("texts"), name) for name in experiment.texts]
    setting = setting.among_readers_of(setting.key("texts"), *(text.language for text in texts))
    if any(isinstance(model.spec, HuggingFace) for model in setting.models):
        raise draft.file.error(setting.key("models"), "a Hugging Face model cannot take part")
    scores = [
        draft.add(
            SeparationScores(
                setting.light_compute,
                gather_notes([*models, *texts]),
                tuple(sorted({model.entry.folder for model in models})),
                tuple((text.language, str(text.folder)) for text in texts),
                experiment.sentences,
            ),
            [*texts, *(model.spec for model in models)],
            scoring(max(m.parameters for m in models), experiment.sentences * len(models), False),
        )
        for models in setting.by_corpus()
    ]
    contrasts = [_contrast(setting, name) for name in experiment.effects or ()]
    related = tuple(each for contrast in contrasts for each in _related(setting, contrast))
    tables = tuple(dict.fromkeys(str(each.table) for each in scores))
    effects = SeparationEffects(**setting.common(texts), scores=tables, related=related)
    effects = replace(effects, notes=tuple(sorted({*effects.notes, *gather_notes(contrasts)})))
    draft.add(effects, [*scores, *contrasts])

    def varying(*names: str) -> list[str]:
        entries = [model.entry for model in setting.models]
        return [name for name in names if len({getattr(entry, name) for entry in entries}) > 1]

    design = " * ".join(varying("architecture", "size")).replace("size", "log_size") or "1"
    predictors = " + ".join(["separation", *varying("corpus", "architecture")])
    setting.add_fits(
        effects,
        setting.default_fit(effects, formula=f"separation ~ {design}", by=("corpus",)),
        {
            each.column: setting.default_fit(effects, formula=f"{each.column} ~ {predictors}")
            for each in related
        },
    )
    setting.add_figure(SeparationFigure, effects, related=related)


def _contrast(setting: Setting, name: str) -> ContrastEffects:
    contrasts = {
        spec.name: spec
        for spec in setting.draft.named
        if isinstance(spec, ContrastEffects) and not spec.snapshots
    }
    setting.draft.file.require(setting.key("effects"), name, contrasts, "contrast experiment")
    if not {model.entry for model in setting.models} & set(contrasts[name].models):
        raise setting.draft.file.error(
            setting.key("effects"), f"'{name}' has none of this experiment's models"
        )
    return contrasts[name]


def _related(setting: Setting, contrast: ContrastEffects) -> Iterator[Related]:
    title = setting.draft.study.experiments[contrast.name].title or contrast.name
    for items in contrast.sets:
        language = items.language if len(contrast.sets) > 1 else ""
        yield Related(
            column=re.sub(r"\W", "_", f"effect_{contrast.name}{language and '_'}{language}"),
            title=f"{title}, {language} items" if language else title,
            language=language,
            table=str(contrast.table("effects")),
            key=contrast.key,
        )
