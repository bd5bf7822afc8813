"""What each job is told: settings resolved from the study, free of the user's names.

These are plain dataclasses, so that training and scoring can use them on a machine that has none of
the planning libraries. A default in a spec is the value that `hashed_fields` leaves out of hashes,
and must never change. The defaults that users see are in the schemas.
"""

from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from simreader.core.files import RESULTS, UTF8, sha256
from simreader.core.frozen import Frozen
from simreader.core.hashing import METHOD_VERSIONS, digest, slug

DOWNLOADS = RESULTS / "downloads"


class Spec(Frozen):
    """One job's settings.

    Other jobs' products appear in it as paths, and the plan finds what the job needs from those.
    """

    stage: ClassVar[str]
    task: ClassVar[str]  # the function that does the job, as `module:name`
    driver: ClassVar[str] = ""  # if any, a function that is given that one and the spec

    @cached_property
    def key(self) -> str:
        version = getattr(self, "version", None) or METHOD_VERSIONS[self.stage]
        return digest([self.stage, version, self])


class HashedSpec(Spec):
    """A job whose product is a folder named by a readable label and its hash."""

    results_folder: ClassVar[str]
    rule: ClassVar[str]
    file_names: ClassVar[tuple[str, ...]]

    @property
    def label(self) -> str:
        return self.stage

    @cached_property
    def folder(self) -> Path:
        return RESULTS / self.results_folder / f"{slug(self.label)}-{self.key}"

    @property
    def outputs(self) -> tuple[Path, ...]:
        return tuple(self.folder / name for name in self.file_names)

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Further files and folders that it makes, which differ from one job to the next."""
        return ()


class PlainlyNamedSpec(Spec):
    """A job whose products have plain names in the study's folder."""

    tables: ClassVar[tuple[str, ...]] = ("",)  # what follows its name in each

    study: str
    name: str
    notes: tuple[str, ...]

    @property
    def outputs(self) -> tuple[Path, ...]:
        return tuple(map(self.table, self.tables))

    def table(self, kind: str = "") -> Path:
        stem = f"{self.name}.{kind}" if kind else self.name
        return RESULTS / self.study / "tables" / f"{stem}.tsv"


class InputFile(Frozen):
    """A file that a job reads, known by its content and not by its place."""

    identity: str  # its sha256; failing that its URL, or its generator's name and version
    path: str = field(compare=False)
    format: str = "auto"
    encoding: str = UTF8
    cleaning: int = 1  # 2 for a corpus with markup to remove; see `corpora.formats.cleaning_of`

    @property
    def is_local(self) -> bool:
        return len(self.identity) == 64 and not Path(self.path).is_relative_to(DOWNLOADS)


def code_files(*paths: Path) -> tuple[InputFile, ...]:
    return tuple(InputFile(sha256(path), str(path)) for path in paths)


class Compute(Frozen):
    """How a job runs, which is no part of what it computes."""

    device: str = "auto"
    checkpoint_minutes: float = 10.0
    models_per_gpu: int = 1
    cuda_graphs: bool | None = None  # None leaves it to a proof on the card
    mixed_precision: bool | None = None
    fused_loss: bool | None = None


class Arrangement(Frozen):
    """What turns a table as a lab keeps it into one with our columns. In the order of doing."""

    rename: tuple[tuple[str, str], ...] = ()  # theirs, and the new name
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()
    recode: tuple[tuple[str, str, str], ...] = ()  # a column, a value, and its new name
    item: tuple[str, ...] = ()
    wide: tuple[str, ...] = ()  # columns of times, or one pattern with # for their number
    conditions: tuple[tuple[str, str], ...] = ()  # each one's column of sentences
    parts: tuple[str, ...] = ()
    target: tuple[tuple[str, str], ...] = ()  # a condition, or "" for all, and a column
    spillover: int = 0


class TableSpec(Frozen):
    """A table that a user brings, with their names for the columns that we need."""

    file: InputFile
    columns: tuple[tuple[str, str], ...] = ()  # ours, theirs
    sheet: str | None = None
    companions: tuple[InputFile, ...] = ()  # its further files
    arrangement: Arrangement = Arrangement()


class Norms(Frozen):
    """Where words' frequencies come from. One of these is given."""

    text: str | None = None  # a prepared text's folder
    wordfreq: str | None = None  # a language
    table: TableSpec | None = None


class Trimming(Frozen):
    """Which of people's times are left out."""

    shorter_than: float | None = None
    longer_than: float | None = None
    deviations: float | None = None
    readers: tuple[str, ...] = ()
    accuracy: float | None = None
    wrong: bool = False
    impossible: bool = False  # a limit that is not given follows from the kind of time


class Option(Frozen):
    """A key of the study file that only one architecture or optimiser has."""

    default: float  # its type is the key's
    about: str
    least: float = 0
    below: float | None = None
