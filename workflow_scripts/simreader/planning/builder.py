"""A plan in the making, which the planners of models and experiments add their jobs to."""

import dataclasses
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path

from simreader.config.load import Key, StudyFile
from simreader.config.schema import Study, Table
from simreader.core import Frozen
from simreader.core.model_specs import CopiedModel, Corpus, ModelEntry, Text, Training
from simreader.core.specs import Compute, HashedSpec, InputFile, PlainlyNamedSpec, TableSpec
from simreader.corpora.registry import registry
from simreader.planning.cost import JobCost
from simreader.planning.inputs import SourceFiles, find
from simreader.planning.plan import Job


class PlannedModel(Frozen):
    entry: ModelEntry
    spec: HashedSpec
    languages: frozenset[str] | None  # not known for an imported model, which reads all items
    parameters: int
    corpus: Corpus | None = None
    texts: tuple[tuple[str, str], ...] = ()  # each one's name in the study, and its language

    is_network: bool = True  # not an n-gram model, and with its whole memory
    is_pretrained: bool = False  # from Hugging Face
    earlier_corpora: tuple[Corpus, ...] = ()  # of its earlier stages of training
    tokens: float = 0  # that its corpora have, roughly
    passes: int = 1  # over a text that it scores, for estimates of cost

    @property
    def origin(self) -> Path:
        """Models of one origin have the same weights, whatever the study calls them."""
        if isinstance(self.spec, CopiedModel):
            return Path(self.spec.files[0].path).parent.resolve()
        spec = replace(self.spec, snapshots=0) if isinstance(self.spec, Training) else self.spec
        return spec.folder.resolve()

    @property
    def corpora(self) -> tuple[str, ...]:
        """The folders of all that it was trained on in this study, with the last stage's last."""
        stages = (*self.earlier_corpora, self.corpus)
        return tuple(str(corpus.folder) for corpus in stages if corpus)

    @property
    def needs_language(self) -> bool:
        """Whether it must be told which language's entries a sentence is made of."""
        return self.corpus is not None and self.corpus.separate

    def reads(self, language: str | None) -> bool:
        return language is None or self.languages is None or language in self.languages


class PlanBuilder:
    def __init__(self, file: StudyFile, study: Study) -> None:
        self.file = file
        self.study = study
        self.compute = Compute(**study.compute.model_dump(exclude={"threads", "models_per_job"}))
        self.jobs: dict[str, Job] = {}
        self.texts: dict[str, Text] = {}
        self.named: list[PlainlyNamedSpec] = []
        self.sources: set[str] = set()  # those of the registry that the study names
        self.notes: dict[str, tuple[str, ...]] = {}  # by path: where its data come from
        self._makers: dict[str, str] = {}  # by path: the id of a job

    def add[S: HashedSpec | PlainlyNamedSpec](
        self, spec: S, cost: JobCost | None = None, task: str | None = None
    ) -> S:
        """Plan a job. It needs each earlier one whose folder or file its spec names."""
        step = "trial" if getattr(spec, "rule", None) == "trial" else spec.stage
        name = spec.folder.name if isinstance(spec, HashedSpec) else spec.name
        if f"{step} {name}" in self.jobs:
            return spec
        if isinstance(spec, HashedSpec):
            rule, folder, others = spec.rule, str(spec.folder), spec.other_outputs
        else:
            rule, folder, others = f"{step}_{name}", None, ()
            self.named.append(spec)
        parts = list(_parts(spec))
        needs = (self._makers[p] for p in parts if isinstance(p, str) and p in self._makers)
        files = {p.path: p.identity for p in parts if isinstance(p, InputFile) and p.is_local}
        job = Job(
            step, name, rule, spec.key, folder, list(map(str, spec.outputs)),
            list(map(str, others)), list(dict.fromkeys(needs)), files, task or spec.task,
            f"{type(spec).__module__}:{type(spec).__name__}", asdict(spec), vars(cost or JobCost()),
        )  # fmt: skip
        self.jobs[job.id] = job
        # A search's corpus only decides a number, so its notes go no further.
        notes = () if step == "pick" else self.notes_of(spec)
        for path in filter(None, [folder, *job.outputs, *job.other_outputs]):
            self._makers[path] = job.id
            self.notes.setdefault(path, notes)
        return spec

    def notes_of(self, *values: object) -> tuple[str, ...]:
        """Those of every file and product that these values name."""
        paths = (part for part in _parts(values) if isinstance(part, str))
        return tuple(sorted({note for path in paths for note in self.notes.get(path, ())}))

    def find(self, key: Key, name: str, kind: str, format: str = "auto") -> SourceFiles:
        """Find a source's files, and plan their download if they need one."""
        found = find(self.file, key, name, kind, format)
        if name in registry():
            self.sources.add(name)
            self.notes |= {file.path: found.notes for file in found.files}
        if found.download:
            self.add(found.download)
        return found

    def find_one(self, key: Key, name: str, kind: str) -> tuple[InputFile, ...]:
        """The same, where a path must lead to one file. A registered source may have several."""
        found = self.find(key, name, kind)
        if len(found.files) > 1 and not found.download:
            raise self.file.error(key, f"{name} should be one file, not several")
        return found.files

    def table(self, key: Key, table: Table, kind: str) -> TableSpec:
        """People's times can be in several files, such as one for each reader."""
        is_times = kind in ("times", "people")
        found = (
            self.find(key, table.path, kind).files
            if is_times
            else self.find_one(key, table.path, kind)
        )
        file, *others = (replace(each, encoding=table.encoding) for each in found)
        columns = tuple(sorted(table.columns.items()))
        return TableSpec(file, columns, table.sheet, tuple(others), table.arrangement())

    def text(self, key: Key, name: str) -> Text:
        self.file.require(key, name, self.texts, "text")
        return self.texts[name]


def _parts(value: object) -> Iterator[object]:
    yield value
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in dataclasses.fields(value)]
    for each in value if isinstance(value, list | tuple) else ():
        yield from _parts(each)
