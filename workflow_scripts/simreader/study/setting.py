"""One experiment of a study, with the planning that all kinds share: sources, fits and figures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from simreader.study import experiment_schema as schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.experiment_specs import (
    MODEL_COLUMNS,
    Audit,
    AuditedCorpus,
    AuditedItems,
    Effects,
    Figure,
    Fit,
    Sheet,
)
from simreader.study.formula import formula_columns
from simreader.study.inputs import Found
from simreader.study.load import Key
from simreader.study.specs import Compute, HuggingFace, Spec, Text
from simreader.study.work import Work


@dataclass(frozen=True)
class Setting:
    draft: Draft
    name: str
    experiment: schema.BaseExperiment
    models: list[PlannedModel]

    def key(self, *parts: str | int) -> Key:
        return ("experiments", self.name, *parts)

    def among_readers_of(self, key: Key, *languages: str | None) -> Self:
        """The experiment with only those models that know all these languages."""
        models = [model for model in self.models if all(map(model.reads, languages))]
        if not models:
            wanted = " and ".join(f"'{each}'" for each in languages if each)
            raise self.draft.file.error(key, f"none of the models is trained on {wanted}")
        for model in models if None in languages else ():
            if model.needs_language:
                raise self.draft.file.error(
                    key,
                    f"the corpus '{model.entry.corpus}' has `entries: separate`, so its models can "
                    "read only a contrast's or a priming experiment's items that have a `language`",
                )
        return replace(self, models=models)

    def by_corpus(self) -> list[list[PlannedModel]]:
        """One job scores all the models of a corpus, since starting it costs more than one does."""
        corpora = dict.fromkeys(model.entry.corpus for model in self.models)
        return [[m for m in self.models if m.entry.corpus == corpus] for corpus in corpora]

    @property
    def title(self) -> str:
        return self.experiment.title or self.name

    @property
    def light_compute(self) -> Compute:
        """A few sentences do not need a GPU, and on a cluster do not get one."""
        return replace(self.draft.compute, device=self.draft.compute.device.replace("cuda", "auto"))

    def common(self, sources: Iterable[Found | Text], part: str = "") -> dict[str, Any]:
        """The fields that every kind of effects has."""
        return {
            "study": self.draft.study.name,
            "name": f"{self.name}.{part}" if part else self.name,
            "notes": gather_notes([*self.models, *sources]),
            "models": tuple(model.entry for model in self.models),
        }

    def default_fit(self, effects: Effects, **fields: Any) -> Fit:
        place = f"{self.draft.file.path}, experiments.{self.name}.fit"
        data = str(effects.table("effects"))
        name, source = f"{effects.name}.fit", str(effects.marker)
        plain = Fit(effects.study, name, effects.notes, source, data, None, (), (), (), True, place)
        return replace(plain, **fields)

    def add_fits(
        self,
        effects: Effects,
        main: Fit,
        others: Mapping[str, Fit] | None = None,
        work: Work | None = None,
    ) -> dict[str, Fit]:
        """Plan the experiment's own fits as the study changes them, and any further ones."""
        asked = self.experiment.fit
        fits = {"": changed_fit(main, asked)}
        for name, other in (others or {}).items():
            # These keep their formulas, and go with the main fit in all else.
            rest = asked.model_copy(update={"formula": None, "test": None})
            fits[name] = changed_fit(other, rest)
        for name, fit in self.experiment.fits.items():
            fits[name] = replace(changed_fit(main, fit), place=f"{main.place}s.{name}")
        return {
            name: self.draft.add(
                replace(fit, name=f"{main.name}-{name}") if name else fit,
                [effects],
                work or Work(seconds=60),
            )
            for name, fit in fits.items()
        }

    def add_audit(
        self,
        sets: Iterable[tuple[str, Sheet, Found]],
        conditions: Iterable[str],
        has_fillers: bool = False,
    ) -> None:
        """`sets` holds each table of items, with its language if it has one."""
        # One model speaks for all those of its corpus. Hugging Face models know every word.
        models = {
            m.corpus or m.spec: m
            for m in reversed(self.models)
            if not isinstance(m.spec, HuggingFace)
        }
        audited, sources = [], []
        for language, sheet, source in sets:
            corpora = (
                AuditedCorpus(
                    model.entry.corpus, model.entry.folder, str(holder.folder), model.texts
                )
                for holder, model in reversed(models.items())
                if model.reads(language or None)
            )
            audited.append(AuditedItems(language, sheet, tuple(corpora)))
            sources.append(source)
        notes = gather_notes([*self.models, *sources])
        spec = Audit(
            self.draft.study.name, self.name, notes, tuple(audited), tuple(conditions), has_fillers
        )
        self.draft.add(spec, [*(m.spec for m in models.values()), *(s.download for s in sources)])

    def add_figure(
        self,
        kind: type[Figure],
        effects: Effects,
        part: str = "",
        needs: Iterable[Spec] = (),
        **fields: Any,
    ) -> None:
        """Plan the experiment's main figure, or a further one that is called `part`."""
        usual: dict[str, Any] = {
            "study": effects.study,
            "name": f"{self.name}.{part}" if part else self.name,
            "notes": effects.notes,
            "source": str(effects.marker),
            "data": str(effects.table("effects")),
            "title": self.title,
        }
        self.draft.add(kind(**usual | fields), [effects, *needs])


def _where(default: Fit, asked: schema.Fit) -> tuple[tuple[str, tuple[str, ...]], ...]:
    where = dict(default.where) | {column: tuple(each) for column, each in asked.where.items()}
    return tuple(sorted(where.items()))


def changed_fit(default: Fit, asked: schema.Fit) -> Fit:
    """A default fit with what the study says about it."""
    named = set(formula_columns(asked.formula)) if asked.formula else set()
    if default.formula is None:  # a contrast
        by = tuple(asked.by or (() if asked.formula else default.by))
    else:
        pooled = named | (set(MODEL_COLUMNS) if named & set(MODEL_COLUMNS) else set())
        by = tuple(dict.fromkeys([*(c for c in default.by if c not in pooled), *(asked.by or ())]))
    if asked.formula:
        default = replace(default, formula=asked.formula, without_readers=None, tests=())
    return replace(
        default,
        by=by,
        where=_where(default, asked),
        reference=tuple(sorted(asked.reference.items())),
        reml=default.reml if asked.reml is None else asked.reml,
        tests=tuple(asked.test or default.tests),
    )
