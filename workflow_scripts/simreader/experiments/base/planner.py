"""One experiment of a study, with the planning that all kinds share: sources, fits and figures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from simreader.config.load import Key
from simreader.config.schema import Table
from simreader.core import Frozen, SimreaderError
from simreader.core.model_specs import LossyContextSpec
from simreader.core.source_code import code_matching
from simreader.core.specs import TableSpec
from simreader.experiments.base import schema, specs
from simreader.experiments.base.competence.plan import add_competence_scores
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.offers import Offer
from simreader.experiments.base.specs import MODEL_COLUMNS, Effects, Scores
from simreader.figures.labels import labels_of, look_of
from simreader.figures.specs import Figure, Layout
from simreader.materials.audit_specs import Audit, AuditedCorpus, AuditedItems
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import JobCost, scoring_cost
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula, LaggedTerm, columns_of_formula
from simreader.stats.specs import Coding, ContrastsSpec, FitSpec


class ExperimentPlanner(Frozen):
    builder: PlanBuilder
    name: str
    kind: Kind
    listed: list[PlannedModel]  # as its groups give them, so that one can be there twice
    offers: dict[str, Offer]  # what the study's earlier experiments have offered, by their names

    @cached_property
    def models(self) -> list[PlannedModel]:
        """Each model once, under the first of its names."""
        origins = {model.spec.folder.resolve(): model.origin for model in self.listed}
        first = {origins.get(model.origin, model.origin): model for model in self.listed[::-1]}
        return sorted(first.values(), key=self.listed.index)

    @property
    def experiment(self) -> schema.BaseExperiment:
        return self.builder.study.experiments[self.name]

    @property
    def title(self) -> str:
        return self.experiment.title or self.name

    def key(self, *parts: str | int) -> Key:
        return ("experiments", self.name, *parts)

    def place(self, key: str) -> str:
        """Return where one of the experiment's keys stands, for the messages of its jobs."""
        return f"{self.builder.file.path}, experiments.{self.name}.{key}"

    def error(self, key: str, message: str) -> SimreaderError:
        return self.builder.file.error(self.key(key), message)

    def table(self, table: Table | str, kind: str, *key: str | int) -> TableSpec:
        """The table or path at this key. A name from the registry must be of this kind."""
        table = Table(path=table) if isinstance(table, str) else table
        return self.builder.table(self.key(*key), table, kind)

    def offer(self, offer: Offer) -> None:
        """Let the experiments that are planned after this one use some of its results."""
        self.offers[self.name] = offer

    def take_offer[O: Offer](self, wanted: type[O], experiment: str, *key: str) -> O:
        """Return the offer of the experiment that the study names at this key."""
        suitable = {name: offer for name, offer in self.offers.items() if isinstance(offer, wanted)}
        self.builder.file.require(self.key(*key), experiment, suitable, wanted.made_by)
        return suitable[experiment]

    def among(self, wanted: Callable[[PlannedModel], object]) -> Self:
        return replace(self, listed=list(filter(wanted, self.listed)))

    def among_readers_of(self, key: str, *languages: str | None) -> Self:
        """The experiment with only those models that know all these languages."""
        planner = self.among(lambda model: all(map(model.reads, languages)))
        if not planner.models:
            wanted = " and ".join(f"'{each}'" for each in languages if each)
            raise self.error(key, f"none of the models is trained on {wanted}")
        for model in (each for each in planner.models if each.needs_language and None in languages):
            raise self.error(
                key,
                f"the corpus '{model.entry.corpus}' has `entries: separate`, so its models can "
                "read only a contrast's or a priming experiment's items that have a `language`",
            )
        return planner

    @cached_property
    def lead_in(self) -> specs.LeadInSpec | None:
        """What the experiment's models read before each item."""
        asked, key = self.experiment.lead_in, self.key("lead_in")
        if asked is None:
            return None
        if any(isinstance(model.spec, LossyContextSpec) for model in self.models):
            raise self.error("lead_in", "a model with less memory would forget it")
        if asked.path:
            return specs.LeadInSpec(file=self.builder.find_single_file(key, asked.path, "text")[0])
        text = self.builder.text(key, str(asked.text))
        return specs.LeadInSpec(
            text=str(text.folder),
            language=text.language,
            sentences=asked.sentences,
            tries=asked.tries,
        )

    def require_networks(self, purpose: str) -> None:
        for model in (each for each in self.models if not each.is_network):
            message = f"'{model.entry.group}' is of n-grams or has less memory, so cannot {purpose}"
            raise self.error("models", message)

    def measures(self, *asked: str) -> tuple[str, ...]:
        """These and any that a fit names, also as `entropy_1` or `adaptive_entropy`, but for
        surprisal. They are worked out only if they are wanted, since they cost time."""
        fits = [self.experiment.fit, *self.experiment.fits.values()]
        columns = (c for fit in fits for c in [*columns_of_formula(fit.formula), *fit.where])
        predictors = (LaggedTerm.from_column(column).predictor for column in (*asked, *columns))
        wanted = {predictor.removeprefix("adaptive_") for predictor in predictors}
        return tuple(name for name in MEASURES if name in wanted - {"surprisal"})

    def add_scores(
        self, spec: type[Scores], columns: str, sentences: int = 200, /, **fields: Any
    ) -> tuple[str, ...]:
        """Plan the jobs for `measure` in the kind's `measure.py`. Returns their tables' paths.

        `columns` are those of its rows, and `sentences` about how many each model reads.
        """
        if spec.adapts and fields.get("adaptation", True):
            self.require_networks("adapt. Reading times can do without, with `adapt: false`")
        compute, jobs, tables = self.builder.compute, defaultdict(list), []
        if is_light := spec.rule == "score":  # it needs no GPU, and on a cluster gets none
            compute = replace(compute, device=compute.device.replace("cuda", "auto"))
        for model in self.models:  # starting a light job costs more than one model does
            jobs[model.entry.corpus if is_light else model.entry.folder].append(model)
        fields |= {"compute": compute, "columns": (*columns.split(), *fields.get("measures", ()))}
        fields["lead_in"] = self.lead_in
        for models in jobs.values():
            weights = max(model.parameters for model in models)
            cost = scoring_cost(weights, sentences * sum(m.passes for m in models), spec.adapts)
            own = {"models": tuple(sorted(model.entry.folder for model in models))}
            tables += self._add(spec, "scores", "measure:measure", cost, **fields | own).outputs
        return tuple(map(str, tables))

    def add_effects[E: Effects](
        self, spec: type[E], part: str = "", cost: JobCost | None = None, /, **fields: Any
    ) -> E:
        """Plan a job for `gather` in the kind's `effects.py`, or the spec's `module`."""
        models = tuple(model.entry for model in self.models)
        repeated = tuple(model.entry for model in self.listed if model.entry not in models)
        fields |= self._name(part) | {"models": models, "repeated": repeated}
        if not part:
            fields["competence"] = add_competence_scores(
                self.builder, self.models, self.experiment.tested_languages, self.lead_in
            )
        return self._add(spec, "effects", f"{spec.module}:gather", cost, **fields)

    def add_figure(
        self,
        effects: Effects,
        part: str = "",
        spec: type[Figure] = Figure,
        *,
        module: str = "",
        main_fit: FitSpec | None = None,
        **fields: Any,
    ) -> None:
        """Plan a job for `draw` in the kind's `figure.py`, its `figure_<part>.py`, or `module`.

        With `main_fit`, the figure waits for that fit, and `style.with_intervals` draws on it.
        """
        usual = self._name(part) | {
            "data": str(effects.table("effects")),
            "title": self.title,
            "labels": effects.labels,
            "measure": effects.measure,
            "look": look_of(self.builder.study, effects.models, self.experiment.figure),
            "layout": self._layout(),
            "main_fit": main_fit,
            "optima": str(main_fit.optima) if main_fit else None,
        }
        if not module:
            module = f"figure_{part}" if part else "figure"
        self._add(spec, "figure", f"{module}:draw", None, **usual | fields)

    def _layout(self) -> Layout:
        asked = self.experiment.figure
        for key in {"x", "colour", "panels"} & asked.model_fields_set - set(self.kind.layout):
            message = f"the figure of a {self.experiment.type} experiment has no such choice"
            raise self.builder.file.error(self.key("figure", key), message)
        panels = [asked.panels] if isinstance(asked.panels, str) else asked.panels
        place = self.place("figure")
        layout = Layout(
            x=asked.x,
            colour=asked.colour,
            panels=None if panels is None else tuple(panels),
            place=place,
        )
        if len(set(panels or ()) | {asked.x}) <= len(panels or ()):
            raise self.error("figure", "a column can be only once among `x` and `panels`")
        return layout

    def _name(self, part: str) -> dict[str, Any]:
        return {"study": self.builder.study.name, "name": f"{self.name}.{part}".rstrip(".")}

    def _add(self, spec: Any, step: str, task: str, cost: JobCost | None, /, **fields: Any) -> Any:
        fields["version"] = getattr(self.kind.versions, step)
        fields["code"] = self.kind.step_code(spec.shared_code)
        job = spec(notes=self.builder.notes_of(*fields.values()), **fields)
        return self.builder.add(job, cost, f"{self.kind.package}.{task}")

    def default_fit(self, effects: Effects, **fields: Any) -> FitSpec:
        """Return the main fit of a table of effects, before the study has changed it."""
        fit = FitSpec(
            study=effects.study,
            name=f"{effects.name}.fit",
            notes=effects.notes,
            data=str(effects.table("effects")),
            labels=effects.labels,
            place=self.place("fit"),
        )
        return replace(fit, **fields)

    def add_fits(
        self,
        main: FitSpec,
        others: Mapping[str, FitSpec] | None = None,
        cost: JobCost | None = None,
        moved: Callable[[FitSpec], FitSpec] = lambda fit: fit,
    ) -> dict[str, FitSpec]:
        """Plan the experiment's own fits as the study changes them, and any further ones.

        `moved` can give a fit other data.
        """
        asked = self.experiment.fit
        main = replace(main, residuals=bool(asked.residuals))
        fits = {"": changed_fit(main, asked)}
        # The others keep their formulas, and go with the main fit in all else.
        rest = asked.model_copy(update={"formula": None, "test": None, "contrasts": None})
        fits |= {name: changed_fit(other, rest) for name, other in (others or {}).items()}
        for name, fit in self.experiment.fits.items():
            fits[name] = replace(changed_fit(main, fit), place=f"{main.place}s.{name}")
        named = {
            n: replace(fit, name=f"{main.name}-{n}", mean_of=None) if n else fit
            for n, fit in fits.items()
        }
        return {n: self.add_fit(self._by_type(moved(fit)), cost) for n, fit in named.items()}

    def _by_type(self, fit: FitSpec) -> FitSpec:
        """Fit networks, n-grams and pretrained models apart, unless the formula compares them.

        It does so if it names a column, such as `architecture`, in which one type has one value.
        """
        types = defaultdict(list)
        for model in self.models:
            types[model.entry.model_type].append(model.entry)
        if len(types) < 2 or {"model", "label"} & set(fit.by):
            return fit
        named = Formula(fit.formula).columns if fit.formula else []
        for entries in types.values():
            values = {
                column: {getattr(entry, column) for entry in entries}
                for column in ("group", "corpus", "architecture", "size", "model_type")
            }
            values |= {"log_size": values["size"], "label": set(labels_of(entries).values())}
            if any(len(values[column]) == 1 for column in named if column in values):
                return fit
        return replace(fit, unpooled=(*fit.unpooled, "model_type"))

    def add_fit(self, fit: FitSpec, cost: JobCost | None = None) -> FitSpec:
        self.builder.add(fit, cost or JobCost(seconds=60))
        if fit.residuals:
            entries = [model.entry for model in self.models]
            figure = Figure(
                study=fit.study,
                name=f"{fit.name}.residuals",
                notes=fit.notes,
                data=str(fit.table("residuals")),
                title=f"{self.title}: residuals of {fit.name.removeprefix(f'{self.name}.')}",
                code=code_matching(Figure.shared_code),
                look=look_of(self.builder.study, entries, self.experiment.figure),
                labels=fit.labels,
            )
            self.builder.add(figure, task="simreader.figures.residuals:draw")
        return fit

    def add_audit(
        self, sets: Mapping[str, TableSpec], conditions: Iterable[str], filler: str | None = None
    ) -> None:
        """`sets` holds each table of items, by its language if it has one."""
        # One model speaks for all those of its corpus. Hugging Face models know every word.
        ours = (m for m in reversed(self.models) if not m.is_pretrained)
        models = list({m.corpus or m.spec: m for m in ours}.values())[::-1]
        audited = []
        for language, sheet in sets.items():
            readers = (model for model in models if model.reads(language or None))
            corpora = tuple(
                AuditedCorpus(name=model.entry.corpus, model=model.entry.folder, texts=model.texts)
                for model in readers
            )
            file_name = Path(sheet.file.path).name
            audited.append(
                AuditedItems(language=language, name=file_name, sheet=sheet, corpora=corpora)
            )
        audit = Audit(
            study=self.builder.study.name,
            name=self.name,
            notes=self.builder.notes_of(audited),
            sets=tuple(audited),
            conditions=tuple(conditions),
            filler=filler,
        )
        self.builder.add(audit)


def changed_fit(default: FitSpec, asked: schema.Fit) -> FitSpec:
    """A default fit with what the study says about it."""
    named = set(Formula(asked.formula).columns) if asked.formula else set()
    if default.formula is None and not default.pools_seeds:  # as for a contrast
        by = tuple(asked.by or (() if asked.formula else default.by))
    else:
        pooled = named | (set(MODEL_COLUMNS) if named & set(MODEL_COLUMNS) else set())
        by = tuple(dict.fromkeys([*(c for c in default.by if c not in pooled), *(asked.by or ())]))
    if asked.formula:
        default = replace(default, formula=asked.formula, without_readers=None, tests=())
        default = replace(default, counts_seeds=False)  # so that it gives what lmerTest gives
    where = dict(default.where) | {column: tuple(each) for column, each in asked.where.items()}
    return replace(
        default,
        by=by,
        pools_seeds=default.pools_seeds and not {"model", "seed"} & set(asked.by or ()),
        where=tuple(sorted(where.items())),
        reference=tuple(sorted(asked.reference.items())),
        reml=default.reml if asked.reml is None else asked.reml,
        tests=tuple(asked.test or default.tests),
        engine=asked.engine,
        family=asked.family or ("gaussian" if asked.link else default.family),
        link=asked.link,
        coding=tuple(_coding(column, coding) for column, coding in sorted(asked.coding.items())),
        levels=tuple((name, tuple(each)) for name, each in sorted(asked.levels.items())),
        contrasts=tuple(
            ContrastsSpec(
                of=tuple(contrasts.of),
                by=tuple(contrasts.by or ()),
                method=contrasts.method,
                adjust=contrasts.adjust,
            )
            for contrasts in asked.contrasts or ()
        ),
        residuals=default.residuals if asked.residuals is None else asked.residuals,
    )


def _coding(column: str, asked: str | Mapping[str, str]) -> Coding:
    if isinstance(asked, str):
        return Coding(column=column, scheme=asked)
    return Coding(column=column, scheme="", differences=tuple(asked.items()))
