"""Specs: what each job is told, resolved from the study and free of the user's names.

They are plain dataclasses, so that training and scoring can use them on a machine that has none of
the planning libraries. A spec's hash names its results, and `core.hashing.hashed_fields` says what
goes into it. Two rules follow:

- A field's name and its default must never change. The defaults that users see are in the schemas.
- A field that has no bearing on the result is declared with `compare=False`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, dataclass_transform

from simreader.core.checksums import SHA256_LENGTH, sha256
from simreader.core.files import RESULTS, UTF8
from simreader.core.frozen import Frozen
from simreader.core.hashing import METHOD_VERSIONS, digest, slug

DOWNLOADS = RESULTS / "downloads"


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class Spec:
    """A spec holds all of one job's settings.

    Other jobs' products appear in it as paths, and the plan finds what the job needs from those.
    Every subclass is a frozen dataclass that takes its fields by keyword only.
    """

    step: ClassVar[str]  # its key in `METHOD_VERSIONS`
    task: ClassVar[str]  # the function that does the job, as `module:name`
    driver: ClassVar[str] = ""  # if any, a function that is called with the task and the spec

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @cached_property
    def key(self) -> str:
        """Return the hash of the job's settings and of the version of its method."""
        version = getattr(self, "version", None) or METHOD_VERSIONS[self.step]
        return digest([self.step, version, self])


class HashedSpec(Spec):
    """A job with such a spec makes a folder that is named by its hash, and that studies share."""

    results_folder: ClassVar[str]  # under results/, where its own folder goes
    rule: ClassVar[str]  # the Snakemake rule that runs it
    file_names: ClassVar[tuple[str, ...]]  # of the files that every such job writes

    @property
    def label(self) -> str:
        """Return the readable start of the folder's name, which is only for people."""
        return self.step

    @cached_property
    def folder(self) -> Path:
        """Return the job's folder, as in `results/models/lstm-64-en100-seed1-5a60c285`."""
        return RESULTS / self.results_folder / f"{slug(self.label)}-{self.key}"

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the files that the job's Snakemake rule declares."""
        return tuple(self.folder / name for name in self.file_names)

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Return further files and folders that it makes, which differ from job to job."""
        return ()


class PlainlyNamedSpec(Spec):
    """A job with such a spec makes files with plain names in one study's folder."""

    # What follows the job's name in the name of each of its tables. "" stands for nothing.
    tables: ClassVar[tuple[str, ...]] = ("",)

    study: str
    name: str
    notes: tuple[str, ...]  # on where its data come from, which its tables repeat

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the files that the job's Snakemake rule declares."""
        return tuple(self.table(kind) for kind in self.tables)

    def table(self, kind: str = "") -> Path:
        """Return the path of one of its tables, as in `results/demo/tables/cognates.fit.tsv`."""
        stem = f"{self.name}.{kind}" if kind else self.name
        return RESULTS / self.study / "tables" / f"{stem}.tsv"


class InputFile(Frozen):
    """A job reads this file, which is known by its content and not by its place."""

    identity: str  # its sha256; failing that its URL, or its generator's name and version
    path: str = field(compare=False)
    format: str = "auto"
    encoding: str = UTF8
    cleaning: int = 1  # over 1 for a corpus with markup to remove; see `corpora.formats.detect`

    @property
    def is_local(self) -> bool:
        """Say whether the file is on disk before any job runs, unlike a download or a toy text."""
        has_checksum = len(self.identity) == SHA256_LENGTH
        return has_checksum and not Path(self.path).is_relative_to(DOWNLOADS)


def code_files(*paths: Path) -> tuple[InputFile, ...]:
    """Return source files as inputs of a job, so that an edit to one of them reruns it."""
    return tuple(InputFile(identity=sha256(path), path=str(path)) for path in paths)


class ComputeSpec(Frozen):
    """A `ComputeSpec` says how a job runs, and is no part of what it computes."""

    device: str = "auto"
    checkpoint_minutes: float = 10.0
    models_per_gpu: int = 1
    # For each of these three, None leaves the choice to the rules of `training/step_options.py`.
    cuda_graphs: bool | None = None
    mixed_precision: bool | None = None
    fused_loss: bool | None = None


class Arrangement(Frozen):
    """An arrangement turns a table as a lab keeps it into one with simreader's columns.

    They are carried out in the order of the fields.
    """

    rename: tuple[tuple[str, str], ...] = ()  # a column's name in the file, and its new name
    missing: tuple[str, ...] = ()  # what stands in the file for an empty cell
    answers: tuple[str, ...] = ()  # the columns of the response and of the right answer
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a column, and the values to keep
    recode: tuple[tuple[str, str, str], ...] = ()  # a column, a value, and its new name
    item: tuple[str, ...] = ()  # the columns that together identify an item
    condition: tuple[str, ...] = ()  # those that together name a condition
    reader: tuple[str, ...] = ()  # those that together identify a reader
    wide: tuple[str, ...] = ()  # columns of times, or one pattern with # for their number
    wide_words: tuple[str, ...] = ()  # the same for the words that these times are of
    unit: str = ""  # of the times, if the study states it
    conditions: tuple[tuple[str, str], ...] = ()  # a condition, and its column of sentences
    parts: tuple[str, ...] = ()  # the columns into which a sentence is cut up, or one pattern
    target: tuple[tuple[str, str], ...] = ()  # a condition, or "" for all, and a target
    spillover: int = 0  # how many words after the target become regions
    before: int = 0  # and how many before it


class TableSpec(Frozen):
    """A user's table is in this file, and is read with these settings."""

    file: InputFile
    columns: tuple[tuple[str, str], ...] = ()  # simreader's name for a column, and the user's
    sheet: str | None = None
    companions: tuple[InputFile, ...] = ()  # its further files, such as one for each reader
    arrangement: Arrangement = Arrangement()


class FrequencySource(Frozen):
    """Words' frequencies come from exactly one of these sources."""

    text: str | None = None  # a prepared text's folder
    wordfreq: str | None = None  # a language of the `wordfreq` package
    table: TableSpec | None = None


class Trimming(Frozen):
    """Trimming says which of people's reading times are left out."""

    shorter_than: float | None = None  # in milliseconds
    longer_than: float | None = None
    deviations: float | None = None  # standard deviations from the reader's mean
    readers: tuple[str, ...] = ()
    accuracy: float | None = None  # the least share of right answers that a reader must have
    wrong: bool = False  # whether trials with a wrong answer are left out
    impossible: bool = False  # whether a limit that is not given follows from the kind of time
    items: tuple[str, ...] = ()
    item_accuracy: float | None = None  # the least share of right answers that an item must have
    below: tuple[
        tuple[str, float], ...
    ] = ()  # a column about readers, and its lowest value to keep
    above: tuple[tuple[str, float], ...] = ()  # likewise, with its highest


class Option(Frozen):
    """An option is a key of the study file that only one architecture or optimiser has."""

    default: float  # If this is an `int`, the key takes only whole numbers.
    about: str  # for the reference page
    least: float = 0
    below: float | None = None
