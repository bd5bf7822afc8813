"""Plans the jobs that all kinds of experiment have: scores, effects, fits, figures and the audit.

A kind's planning function gets an `ExperimentPlanner`, and usually calls these methods in turn:

1. `table` finds the user's materials.
2. `add_scores` has the models read them.
3. `add_effects` gathers the scores into one table.
4. `default_fit` and `add_fits` fit that table.
5. `add_figure` draws it.

Nothing runs during planning. A job waits for every model and table whose path is in its spec.
`docs/examples/length/plan.py` is a short example.
"""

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
from simreader.core.specs import HashedSpec, TableSpec
from simreader.experiments.base.competence.plan import add_competence_scores
from simreader.experiments.base.fit_settings import changed_fit, with_model_types_apart
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.offers import Offer
from simreader.experiments.base.schema import BaseExperiment
from simreader.experiments.base.specs import Effects, LeadInSpec, Scores
from simreader.figures.labels import look_of
from simreader.figures.specs import Figure, Layout
from simreader.materials.audit_specs import Audit, AuditedCorpus, AuditedItems
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import JobCost, scoring_cost
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import LaggedTerm, columns_of_formula
from simreader.stats.specs import FitSpec


class ExperimentPlanner(Frozen):
    """A planner adds the jobs of one experiment to the study's plan.

    Attributes:
        builder: It collects the jobs of the whole study.
        name: The experiment's name in the study file, with which its files' names begin.
        kind: The experiment's kind, in whose folder the jobs' functions are found.
        listed: The models as the experiment's groups give them, so that one can be there twice.
        offers: What the study's earlier experiments have offered, by their names.
    """

    builder: PlanBuilder
    name: str
    kind: Kind
    listed: list[PlannedModel]
    offers: dict[str, Offer]

    # The experiment's settings

    @property
    def experiment(self) -> BaseExperiment:
        """Return the experiment's section of the study file."""
        return self.builder.study.experiments[self.name]

    @property
    def title(self) -> str:
        """Return the title of the experiment's figures, which by default is its name."""
        return self.experiment.title or self.name

    def key(self, *parts: str | int) -> Key:
        """Return the full key of a setting, given its parts below the experiment's name."""
        return ("experiments", self.name, *parts)

    def place(self, key: str) -> str:
        """Return where one of the experiment's keys stands, for the messages of its jobs."""
        return f"{self.builder.file.path}, experiments.{self.name}.{key}"

    def error(self, key: str, message: str) -> SimreaderError:
        """Return an error to raise, which points at the line of one of the experiment's keys."""
        return self.builder.file.error(self.key(key), message)

    def table(self, table: Table | str, kind: str, *key: str | int) -> TableSpec:
        """Find a table of the user's, and return the spec by which a job reads it.

        Args:
            table: The setting's value, which is a `Table`, a path or a name from the registry.
            kind: What a table from the registry must hold, such as `stimuli` or `times`.
            *key: Where the setting stands in the experiment, for messages.
        """
        if isinstance(table, str):
            table = Table(path=table)
        return self.builder.table(self.key(*key), table, kind)

    def measures(self, *asked: str) -> tuple[str, ...]:
        """Return the word-level measures to compute beside surprisal.

        They cost time, so these are only the ones that are asked for or that a fit names.

        Args:
            *asked: Columns that the kind needs. `entropy_1` and `adaptive_entropy` count as
                `entropy`, and a column that is no measure is ignored.
        """
        columns = list(asked)
        for fit in [self.experiment.fit, *self.experiment.fits.values()]:
            columns += columns_of_formula(fit.formula)
            columns += fit.where
        predictors = {LaggedTerm.from_column(column).predictor for column in columns}
        wanted = [name for name in MEASURES if predictors & {name, f"adaptive_{name}"}]
        return tuple(name for name in wanted if name != "surprisal")

    @cached_property
    def lead_in(self) -> LeadInSpec | None:
        """Return what the experiment's models read before each item, if anything."""
        settings = self.experiment.lead_in
        if settings is None:
            return None
        if any(isinstance(model.spec, LossyContextSpec) for model in self.models):
            raise self.error("lead_in", "a model with less memory would forget it")
        key = self.key("lead_in")
        if settings.path:
            return LeadInSpec(file=self.builder.find_single_file(key, settings.path, "text")[0])
        text = self.builder.text(key, str(settings.text))
        return LeadInSpec(
            text=str(text.folder),
            language=text.language,
            sentences=settings.sentences,
            tries=settings.tries,
        )

    # Its models

    @cached_property
    def models(self) -> list[PlannedModel]:
        """Return each model once, under the first of its names."""
        origin_of_folder = {model.real_folder: model.origin for model in self.listed}
        first_by_origin: dict[Path, PlannedModel] = {}
        for model in self.listed:
            # A copy's origin can be the folder of another listed model, which has an origin too.
            origin = origin_of_folder.get(model.origin, model.origin)
            first_by_origin.setdefault(origin, model)
        return list(first_by_origin.values())

    def among(self, wanted: Callable[[PlannedModel], object]) -> Self:
        """Return a planner of the same experiment with only the models that are `wanted`."""
        return replace(self, listed=[model for model in self.listed if wanted(model)])

    def among_readers_of(self, key: str, *languages: str | None) -> Self:
        """Return a planner with only the models that know all of some languages.

        Args:
            key: The setting to blame if no model is left, or if one cannot read the materials.
            *languages: Those of the materials, with None where the study does not say.
        """
        planner = self.among(lambda model: all(model.reads(language) for language in languages))
        if not planner.models:
            wanted = " and ".join(f"'{language}'" for language in languages if language)
            raise self.error(key, f"none of the models is trained on {wanted}")
        needing_language = [model for model in planner.models if model.needs_language]
        if needing_language and None in languages:
            corpus = needing_language[0].entry.corpus
            raise self.error(
                key,
                f"the corpus '{corpus}' has `entries: separate`, so its models can "
                "read only a contrast's or a priming experiment's items that have a `language`",
            )
        return planner

    def require_networks(self, purpose: str) -> None:
        """Refuse the study unless every model is a network with its whole memory.

        Args:
            purpose: What other models cannot do, as a verb such as `adapt`. It ends the message.
        """
        if groups := [model.entry.group for model in self.models if not model.is_network]:
            message = f"'{groups[0]}' is of n-grams or has less memory, so cannot {purpose}"
            raise self.error("models", message)

    # Results that experiments share

    def offer(self, offer: Offer) -> None:
        """Let the experiments that are planned after this one use some of its results."""
        self.offers[self.name] = offer

    def take_offer[O: Offer](self, wanted: type[O], experiment: str, *key: str) -> O:
        """Return what an earlier experiment has offered, or refuse the study if it has no such.

        Args:
            wanted: The class of the offer. The kind that makes it must be in `Kind.after`.
            experiment: The other experiment's name, as the user gave it.
            *key: Where that name stands in this experiment, for the message.
        """
        suitable = {name: offer for name, offer in self.offers.items() if isinstance(offer, wanted)}
        self.builder.file.require(self.key(*key), experiment, suitable, wanted.made_by)
        return suitable[experiment]

    # Scores and effects

    def add_scores(
        self, spec: type[Scores], columns: str, sentences: int = 200, /, **fields: Any
    ) -> tuple[str, ...]:
        """Plan the jobs that call `measure` in the kind's `measure.py` for each model.

        Args:
            spec: The kind's subclass of `Scores`.
            columns: The columns of the scores, with spaces between them. `model` is filled in,
                and any `measures` among the fields are added at the end.
            sentences: About how many sentences a model reads, for the estimate of the cost.
            **fields: The spec's fields, except `models`, `compute` and `lead_in`.

        Returns:
            The paths of the jobs' tables, to pass to `add_effects` as `scores`.
        """
        # A spec that can adapt says with `adaptation=None` that this time it does not.
        if spec.adapts and fields.get("adaptation", True):
            self.require_networks("adapt. Reading times can do without, with `adapt: false`")

        # A light job needs no GPU, and on a cluster it gets none.
        is_light = spec.rule == "score"
        compute = self.builder.compute
        if is_light:
            compute = replace(compute, device=compute.device.replace("cuda", "auto"))
        fields["compute"] = compute
        fields["columns"] = (*columns.split(), *fields.get("measures", ()))
        fields["lead_in"] = self.lead_in

        # Starting a light job costs more than scoring a model, so a corpus's models share one.
        models_by_job = defaultdict(list)
        for model in self.models:
            models_by_job[model.entry.corpus if is_light else model.entry.folder].append(model)

        tables = []
        for models in models_by_job.values():
            parameters = max(model.parameters for model in models)
            passes = sum(model.passes for model in models)
            fields["models"] = tuple(sorted(model.entry.folder for model in models))
            scores = self._add_job(
                spec,
                fields,
                task="measure:measure",
                version=self.kind.versions.scores,
                cost=scoring_cost(parameters, sentences * passes, spec.adapts),
            )
            tables += [str(path) for path in scores.outputs]
        return tuple(tables)

    def add_effects[E: Effects](
        self, spec: type[E], part: str = "", cost: JobCost | None = None, /, **fields: Any
    ) -> E:
        """Plan the job that calls `gather` in the kind's `effects.py`, or in the spec's `module`.

        Args:
            spec: `Effects`, or the kind's subclass of it.
            part: For a further job of this step, what follows the experiment's name in its files.
                The main job has none, and also checks that the models have learned the language.
            cost: What the job needs, if that is more than a small job does.
            **fields: The spec's fields, such as `scores`. Its name and models are filled in.

        Returns:
            The job's spec, to pass to `default_fit` and `add_figure`.
        """
        entries = tuple(model.entry for model in self.models)
        distinct = set(entries)
        repeated = tuple(model.entry for model in self.listed if model.entry not in distinct)
        fields["study"] = self.builder.study.name
        fields["name"] = self._job_name(part)
        fields["models"] = entries
        fields["repeated"] = repeated
        if not part:
            fields["competence"] = add_competence_scores(
                self.builder, self.models, self.experiment.tested_languages, self.lead_in
            )
        return self._add_job(
            spec,
            fields,
            task=f"{spec.module}:gather",
            version=self.kind.versions.effects,
            cost=cost,
        )

    def _job_name(self, part: str) -> str:
        return f"{self.name}.{part}" if part else self.name

    def _add_job[S: Scores | Effects | Figure](
        self,
        spec: type[S],
        fields: Mapping[str, Any],
        *,
        task: str,
        version: int,
        cost: JobCost | None = None,
    ) -> S:
        """Plan a job whose `task` is a function in the kind's folder, given as `module:name`."""
        all_fields = {**fields, "version": version, "code": self.kind.step_code(spec.shared_code)}
        job_spec = spec(notes=self.builder.notes_of(*all_fields.values()), **all_fields)
        self.builder.add(job_spec, cost, f"{self.kind.package}.{task}")
        return job_spec

    # Fits

    def default_fit(self, effects: Effects, **fields: Any) -> FitSpec:
        """Return a fit of the table `effects`, as it is before the study file has changed it.

        The fit is not planned until it is passed to `add_fits` or `add_fit`.

        Args:
            effects: The job that writes the table.
            **fields: Fields of `FitSpec`, such as `formula` and `by`.
        """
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
        """Plan the kind's fits as the study's `fit` changes them, and those of the study's `fits`.

        Args:
            main: The default of the main fit, from which the study's further fits start too.
            others: The kind's further fits, by name. The study can replace one by its name.
            cost: What each fit needs, if that is more than a minute.
            moved: A function that is given each fit last, and can point it at another table.

        Returns:
            The planned fits by name, with the main one under "".
        """
        settings = self.experiment.fit
        main = replace(main, residuals=bool(settings.residuals))
        fits = {"": changed_fit(main, settings)}

        # The kind's further fits keep their formulas, and go with the main fit in all else.
        shared_settings = settings.model_copy(
            update={"formula": None, "test": None, "contrasts": None}
        )
        for name, default in (others or {}).items():
            fits[name] = changed_fit(default, shared_settings)
        for name, further_settings in self.experiment.fits.items():
            fit = changed_fit(main, further_settings)
            fits[name] = replace(fit, place=self.place(f"fits.{name}"))

        entries = [model.entry for model in self.models]
        planned = {}
        for name, fit in fits.items():
            if name:
                fit = replace(fit, name=f"{main.name}-{name}")
            planned[name] = self.add_fit(with_model_types_apart(moved(fit), entries), cost)
        return planned

    def add_fit(self, fit: FitSpec, cost: JobCost | None = None) -> FitSpec:
        """Plan one fit just as it is, with the figure of its residuals if it has one.

        Args:
            fit: The fit, which is also returned. The study's `fit` does not change it.
            cost: What it needs, if that is more than a minute.
        """
        self.builder.add(fit, cost or JobCost(seconds=60))
        if fit.residuals:
            self._add_residuals_figure(fit)
        return fit

    def _add_residuals_figure(self, fit: FitSpec) -> None:
        entries = [model.entry for model in self.models]
        short_name = fit.name.removeprefix(f"{self.name}.")
        figure = Figure(
            study=fit.study,
            name=f"{fit.name}.residuals",
            notes=fit.notes,
            data=str(fit.table("residuals")),
            title=f"{self.title}: residuals of {short_name}",
            code=code_matching(Figure.shared_code),
            look=look_of(self.builder.study, entries, self.experiment.figure),
            labels=fit.labels,
        )
        self.builder.add(figure, task="simreader.figures.residuals:draw")

    # Figures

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
        """Plan the job that calls `draw` in the kind's `figure.py`, or in another of its files.

        Args:
            effects: The job whose table `effects` is drawn, unless `data` names another table.
            part: For a further figure, what follows the experiment's name in its files. That
                figure is drawn by `figure_<part>.py`.
            spec: `Figure`, or the kind's subclass of it.
            module: The module that draws it, if that has another name, as in `people.figure`.
            main_fit: The main fit, if the figure's layout or caption goes by it.
            **fields: Fields of the spec, such as `title` or `data`, which replace the defaults.
        """
        defaults = {
            "study": self.builder.study.name,
            "name": self._job_name(part),
            "data": str(effects.table("effects")),
            "title": self.title,
            "labels": effects.labels,
            "measure": effects.measure,
            "look": look_of(self.builder.study, effects.models, self.experiment.figure),
            "layout": self._layout(),
            "main_fit": main_fit,
        }
        if not module:
            module = f"figure_{part}" if part else "figure"
        self._add_job(
            spec, defaults | fields, task=f"{module}:draw", version=self.kind.versions.figure
        )

    def _layout(self) -> Layout:
        """Return the columns that the study has chosen for the figure, if the kind allows them."""
        settings = self.experiment.figure
        for key in ("x", "colour", "panels"):
            if key in settings.model_fields_set and key not in self.kind.layout:
                message = f"the figure of a {self.experiment.type} experiment has no such choice"
                raise self.builder.file.error(self.key("figure", key), message)

        panels: tuple[str, ...] | None = None
        if isinstance(settings.panels, str):
            panels = (settings.panels,)
        elif settings.panels is not None:
            panels = tuple(settings.panels)
        columns = [settings.x, *(panels or ())]
        if len(set(columns)) < len(columns):
            raise self.error("figure", "a column can be only once among `x` and `panels`")
        return Layout(
            x=settings.x, colour=settings.colour, panels=panels, place=self.place("figure")
        )

    # The stimulus audit

    def add_audit(
        self, sets: Mapping[str, TableSpec], conditions: Iterable[str], filler: str | None = None
    ) -> None:
        """Plan the job that looks for unknown words, confounds and faults of design in the items.

        Args:
            sets: Each table of items by its language, or by "" if the study gives none.
            conditions: The conditions that every item should have, which are compared in pairs.
            filler: The condition of any sentences that are not to be audited.
        """
        models = self._one_model_per_vocabulary()
        audited = []
        for language, sheet in sets.items():
            corpora = tuple(
                AuditedCorpus(name=model.entry.corpus, model=model.entry.folder, texts=model.texts)
                for model in models
                if model.reads(language or None)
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

    def _one_model_per_vocabulary(self) -> list[PlannedModel]:
        """Return the first model of each corpus, and each model that has no corpus here."""
        first_models: dict[HashedSpec, PlannedModel] = {}
        for model in reversed(self.models):
            # A Hugging Face model knows every word.
            if not model.is_pretrained:
                first_models[model.corpus or model.spec] = model
        return list(reversed(first_models.values()))
