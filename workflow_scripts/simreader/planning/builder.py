"""The planners of models and of experiments add their jobs to a plan through its builder."""

from dataclasses import asdict, fields, is_dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from simreader.config.load import Key, StudyFile
from simreader.config.schema import Study, Table
from simreader.core import Frozen
from simreader.core.model_specs import (
    CopiedModelSpec,
    CorpusSpec,
    ModelEntry,
    RateTrialSpec,
    TextSpec,
    TrainingSpec,
)
from simreader.core.specs import ComputeSpec, HashedSpec, InputFile, PlainlyNamedSpec, TableSpec
from simreader.corpora.registry import registry
from simreader.planning.cost import JobCost, table_reading_cost, with_ngram_models
from simreader.planning.inputs import SourceFiles, find_source
from simreader.planning.plan import Job, job_id
from simreader.stats.specs import FitSpec


class PlannedModel(Frozen):
    """A planned model holds what an experiment can know of a model before it is made."""

    entry: ModelEntry
    spec: HashedSpec
    languages: frozenset[str] | None  # not known for an imported model, which reads all items
    parameters: int
    corpus: CorpusSpec | None = None
    texts: tuple[tuple[str, str], ...] = ()  # each one's name in the study, and its language

    is_network: bool = True  # not an n-gram model, and with its whole memory
    is_pretrained: bool = False  # from Hugging Face
    earlier_corpora: tuple[CorpusSpec, ...] = ()  # of its earlier stages of training
    tokens: float = 0  # that its corpora have, roughly
    passes: int = 1  # over a text that it scores, for estimates of cost

    @cached_property
    def origin(self) -> Path:
        """Return a path that is shared by models with the same weights, whatever their names."""
        if isinstance(self.spec, CopiedModelSpec):
            return Path(self.spec.files[0].path).parent.resolve()
        if isinstance(self.spec, TrainingSpec) and self.spec.snapshots:
            return replace(self.spec, snapshots=0).folder.resolve()
        return self.real_folder

    @cached_property
    def real_folder(self) -> Path:
        """Return the model's folder, with any links followed."""
        return self.spec.folder.resolve()

    @property
    def corpora(self) -> tuple[str, ...]:
        """Return the folders of all that it was trained on in this study, stage by stage."""
        corpora = (*self.earlier_corpora, self.corpus)
        return tuple(str(corpus.folder) for corpus in corpora if corpus)

    @property
    def needs_language(self) -> bool:
        """Say whether it must be told which language's entries a sentence is made of."""
        return self.corpus is not None and self.corpus.separate

    def reads(self, language: str | None) -> bool:
        """Say whether it can be given items in this language."""
        return language is None or self.languages is None or language in self.languages


class PlanBuilder:
    """A builder collects a study's jobs, and finds the files that the study names."""

    def __init__(self, file: StudyFile, study: Study) -> None:
        self.file = file
        self.study = study
        self.compute = ComputeSpec(
            **study.compute.model_dump(exclude={"threads", "models_per_job"})
        )
        self.jobs: dict[str, Job] = {}
        self.texts: dict[str, TextSpec] = {}
        self.plainly_named_specs: list[PlainlyNamedSpec] = []  # of the study's tables and figures
        # The same specs, by the chapter of the report: an experiment, or the models
        self.specs_by_chapter: dict[str, list[PlainlyNamedSpec]] = {}
        self.registered_sources: set[str] = set()  # those of the registry that the study names
        self.notes: dict[str, tuple[str, ...]] = {}  # by path: where its data come from
        self._makers: dict[str, str] = {}  # by path: the id of the job that makes it

    def add[S: HashedSpec | PlainlyNamedSpec](
        self, spec: S, cost: JobCost | None = None, task: str | None = None
    ) -> S:
        """Plan the job of a spec, unless it is planned already, and return the spec.

        The job needs each earlier one whose folder or file its spec names. `task` takes the place
        of the spec's own.
        """
        if job_id(_step_of(spec), _name_of(spec)) in self.jobs:
            return spec
        job = self._job_for(spec, cost, task or spec.task)
        self.jobs[job.id] = job
        if isinstance(spec, PlainlyNamedSpec):
            self.plainly_named_specs.append(spec)

        # A search's corpus only decides a number, so its notes go no further.
        notes = () if job.step == "pick" else self.notes_of(spec)
        products = [*job.outputs, *job.other_outputs]
        if job.folder:
            products.append(job.folder)
        for path in products:
            self._makers[path] = job.id
            self.notes.setdefault(path, notes)
        return spec

    def _job_for(self, spec: HashedSpec | PlainlyNamedSpec, cost: JobCost | None, task: str) -> Job:
        step = _step_of(spec)
        name = _name_of(spec)
        if isinstance(spec, HashedSpec):
            rule = spec.rule
            folder = str(spec.folder)
            other_outputs = [str(path) for path in spec.other_outputs]
        else:
            rule = f"{step}_{name}"
            folder = None
            other_outputs = []

        needs = []
        files = {}
        for part in _paths_in(spec):
            if isinstance(part, str) and part in self._makers:
                needs.append(self._makers[part])
            elif isinstance(part, InputFile) and part.is_local:
                files[part.path] = part.identity

        needs = list(dict.fromkeys(needs))
        return Job(
            step=step,
            name=name,
            rule=rule,
            key=spec.key,
            folder=folder,
            outputs=[str(path) for path in spec.outputs],
            other_outputs=other_outputs,
            needs=needs,
            files=files,
            task=task,
            spec_class=f"{type(spec).__module__}:{type(spec).__name__}",
            spec_fields=asdict(spec),
            cost=_cost_given_needs(step, cost, [self.jobs[need] for need in needs]),
            is_fit=isinstance(spec, FitSpec),
        )

    def notes_of(self, *values: object) -> tuple[str, ...]:
        """Return the notes on the origin of every file and product that these values name."""
        notes: set[str] = set()
        for part in _paths_in(values):
            if isinstance(part, str):
                notes.update(self.notes.get(part, ()))
        return tuple(sorted(notes))

    def find_source(self, key: Key, name: str, contents: str, format: str = "auto") -> SourceFiles:
        """Find the files of the source at `key`, and plan their download if they need one.

        `name` is a path or a name in the registry. `contents` is what the registry must say that
        the source holds, such as `times`.
        """
        source = find_source(self.file, key, name, contents, format)
        if name in registry():
            self.registered_sources.add(name)
            for file in source.files:
                self.notes[file.path] = source.notes
        if source.download:
            self.add(source.download)
        return source

    def find_single_file(self, key: Key, name: str, contents: str) -> tuple[InputFile, ...]:
        """Find a source whose path must lead to one file. A registered one may have several."""
        source = self.find_source(key, name, contents)
        if len(source.files) > 1 and not source.download:
            raise self.file.error(key, f"{name} should be one file, not several")
        return source.files

    def table(self, key: Key, table: Table, contents: str) -> TableSpec:
        """Find a user's table, and return the spec by which a job reads it."""
        files = self.find_source(key, table.path, contents).files
        first, *companions = (replace(file, encoding=table.encoding) for file in files)
        return TableSpec(
            file=first,
            columns=tuple(sorted(table.columns.items())),
            sheet=table.sheet,
            companions=tuple(companions),
            arrangement=table.arrangement(),
        )

    def text(self, key: Key, name: str) -> TextSpec:
        """Return the spec of the text that the study names at `key`, or say that it has none."""
        self.file.require(key, name, self.texts, "text")
        return self.texts[name]


def _cost_given_needs(step: str, cost: JobCost | None, needs: list[Job]) -> JobCost:
    """Complete a job's cost with what follows from the size of the models or tables it reads."""
    if cost is None:
        tables = [need.cost.disk_mb for need in needs if need.folder is None]
        cost = table_reading_cost(max(tables, default=0))
    models = [need.cost for need in needs if need.step == "import"]
    if step == "score":
        return with_ngram_models(cost, models)
    if step == "import" and models:  # A model with less memory is as large as its original.
        return replace(cost, loaded_mb=max(model.loaded_mb for model in models))
    return cost


def _step_of(spec: HashedSpec | PlainlyNamedSpec) -> str:
    # A trial is hashed like any training, and so could otherwise have the id of a model's job.
    return "trial" if isinstance(spec, RateTrialSpec) else spec.step


def _name_of(spec: HashedSpec | PlainlyNamedSpec) -> str:
    return spec.folder.name if isinstance(spec, HashedSpec) else spec.name


def _paths_in(value: object) -> list[str | InputFile]:
    """Return the texts and files within a value's fields, lists and tuples, in order."""
    paths: list[str | InputFile] = []
    waiting: list[Any] = [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            paths.append(part)
        elif isinstance(part, InputFile):
            paths += [part, part.path]
        elif isinstance(part, list | tuple):
            waiting += reversed(part)
        elif names := _field_names(part.__class__):
            waiting += [getattr(part, name) for name in reversed(names)]
    return paths


@cache
def _field_names(value_class: type) -> tuple[str, ...]:
    if not is_dataclass(value_class):
        return ()
    return tuple(field.name for field in fields(value_class))
