"""A plan in the making, which the planners of models and experiments add their jobs to."""

from collections.abc import Iterable
from dataclasses import dataclass

from simreader.study.experiment_schema import Table
from simreader.study.experiment_specs import Sheet
from simreader.study.inputs import Checksums, Found, find
from simreader.study.load import Key, StudyFile
from simreader.study.plan import Job
from simreader.study.registry import registry
from simreader.study.specs import Compute, Corpus, Keyed, ModelEntry, Named, Spec, Text
from simreader.study.work import Work


@dataclass(frozen=True)
class PlannedModel:
    entry: ModelEntry
    spec: Keyed
    languages: frozenset[str] | None  # not known for an imported model, which reads all items
    notes: tuple[str, ...]
    parameters: int
    corpus: Corpus | None = None
    texts: tuple[tuple[str, str], ...] = ()  # each one's name in the study, and its language

    @property
    def needs_language(self) -> bool:
        """Whether it must be told which language's entries a sentence is made of."""
        return self.corpus is not None and self.corpus.separate

    def reads(self, language: str | None) -> bool:
        return language is None or self.languages is None or language in self.languages


class Draft:
    def __init__(self, file: StudyFile, checksums: Checksums) -> None:
        self.file = file
        self.study = file.study
        self.compute = Compute(**file.study.compute.model_dump(exclude={"threads"}))
        self.jobs: dict[str, Job] = {}
        self.texts: dict[str, Text] = {}
        self.named: list[Named] = []
        self.sources: set[str] = set()  # those of the registry that the study names
        self._checksums = checksums

    def add[S: Spec](
        self, spec: S, needs: Iterable[Spec | None] = (), work: Work | None = None
    ) -> S:
        if str(spec.marker) not in self.jobs:
            markers = dict.fromkeys(str(need.marker) for need in needs if need)
            self.jobs[str(spec.marker)] = Job.of(spec, list(markers), work or Work())
            if isinstance(spec, Named):
                self.named.append(spec)
        return spec

    def find(self, key: Key, name: str, kind: str, format: str = "auto") -> Found:
        """Find a source's files, and plan their download if they need one."""
        found = find(self.file, key, name, kind, self._checksums, format)
        if name in registry():
            self.sources.add(name)
        if found.download:
            self.add(found.download)
        return found

    def find_one(self, key: Key, name: str, kind: str) -> Found:
        """The same, where a path must lead to one file. A registered source may have several."""
        found = self.find(key, name, kind)
        if len(found.files) > 1 and not found.download:
            raise self.file.error(key, f"{name} should be one file, not several")
        return found

    def sheet(self, key: Key, table: Table, kind: str) -> tuple[Sheet, Found]:
        found = self.find_one(key, table.path, kind)
        columns = tuple(sorted(table.columns.items()))
        return Sheet(found.files[0], columns, table.sheet, found.files[1:]), found

    def text(self, key: Key, name: str) -> Text:
        self.file.require(key, name, self.texts, "text")
        return self.texts[name]


def gather_notes(holders: Iterable[PlannedModel | Found | Text | Named]) -> tuple[str, ...]:
    return tuple(sorted({note for holder in holders for note in holder.notes}))
