"""Plans an experiment's jobs: scores, effects, fits and figures."""

from dataclasses import dataclass
from typing import Any

from simreader.study import experiment_schema as schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.effect import condition_weights
from simreader.study.experiment_specs import (
    ContrastEffects,
    ContrastFigure,
    ContrastScores,
    Effects,
    Figure,
    Fit,
    Sheet,
    StimulusSet,
)
from simreader.study.inputs import Found
from simreader.study.load import Key


@dataclass(frozen=True)
class Setting:
    """One experiment of the study, with what its planner needs."""

    draft: Draft
    name: str
    experiment: schema.BaseExperiment
    models: list[PlannedModel]

    def key(self, *parts: str | int) -> Key:
        return ("experiments", self.name, *parts)

    def sheet(self, key: Key, table: schema.Table, kind: str) -> tuple[Sheet, Found]:
        found = self.draft.find(key, table.path, kind)
        if len(found.files) > 1:
            raise self.draft.file.error(key, f"{table.path} should be one file, not several")
        return Sheet(found.files[0], tuple(sorted(table.columns.items())), table.sheet), found

    def common(self, sources: list[Found]) -> dict[str, Any]:
        """The fields that every kind of effects has."""
        return {
            "study": self.draft.study.name,
            "name": self.name,
            "notes": gather_notes([*self.models, *sources]),
            "models": tuple(model.entry for model in self.models),
        }

    def add_fits(self, effects: Effects, default_by: tuple[str, ...]) -> None:
        fits = [(f"fit-{name}", f"fits.{name}", fit) for name, fit in self.experiment.fits.items()]
        for name, key, fit in [("fit", "fit", self.experiment.fit), *fits]:
            spec = Fit(
                study=effects.study,
                name=f"{self.name}.{name}",
                notes=effects.notes,
                source=str(effects.marker),
                data=str(effects.table("effects")),
                formula=fit.formula,
                by=tuple(fit.by or (() if fit.formula else default_by)),
                where=tuple(sorted((column, tuple(each)) for column, each in fit.where.items())),
                reference=tuple(sorted(fit.reference.items())),
                reml=fit.reml,
                place=f"{self.draft.file.path}, experiments.{self.name}.{key}",
            )
            self.draft.add(spec, [effects])

    def add_figure(self, kind: type[Figure], effects: Effects, **fields: Any) -> None:
        figure = kind(
            study=effects.study,
            name=self.name,
            notes=effects.notes,
            source=str(effects.marker),
            data=str(effects.table("effects")),
            title=self.experiment.title or self.name,
            **fields,
        )
        self.draft.add(figure, [effects])


def plan_experiment(draft: Draft, name: str, groups: dict[str, list[PlannedModel]]) -> None:
    experiment = draft.study.experiments[name]
    for group in experiment.models:
        draft.file.require(("experiments", name, "models"), group, groups, "group of models")
    models = [model for group in experiment.models for model in groups[group]]
    _plan_contrast(Setting(draft, name, experiment, models), experiment)


def _plan_contrast(setting: Setting, contrast: schema.Contrast) -> None:
    draft = setting.draft
    sets, sources, all_scores = [], [], []
    for index, table in enumerate(contrast.stimuli):
        key = setting.key("stimuli", index)
        sheet, found = setting.sheet(key, table, "stimuli")
        readers = [m for m in setting.models if not table.language or table.language in m.languages]
        if not readers:
            raise draft.file.error(key, f"none of the models is trained on '{table.language}'")
        scores = []
        # One job scores all the models of a corpus, since starting it costs more than a model does.
        for corpus in dict.fromkeys(model.entry.corpus for model in readers):
            models = [model for model in readers if model.entry.corpus == corpus]
            folders = tuple(sorted({model.entry.folder for model in models}))
            spec = ContrastScores(draft.compute, gather_notes([*models, found]), sheet, folders)
            scores.append(draft.add(spec, [found.download, *(model.spec for model in models)]))
        tables = tuple(dict.fromkeys(str(spec.table) for spec in scores))
        sets.append(StimulusSet(table.language or "", sheet, tables))
        sources.append(found)
        all_scores += scores
    effects = ContrastEffects(
        **setting.common(sources),
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
    )
    draft.add(effects, [*all_scores, *(found.download for found in sources)])
    setting.add_fits(
        effects, default_by=("language", "corpus") if sets[0].language else ("corpus",)
    )
    setting.add_figure(ContrastFigure, effects, effect=contrast.effect)
