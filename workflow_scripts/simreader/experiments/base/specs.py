"""What the jobs of every kind of experiment are told. The rules of `core/specs.py` hold here."""

from dataclasses import field
from pathlib import Path
from typing import ClassVar

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.specs import ComputeSpec, HashedSpec, InputFile, PlainlyNamedSpec, Spec

# The columns that describe a model in every experiment's table.
MODEL_COLUMNS = (
    "label", "group", "model_type", "corpus", "architecture", "size", "log_size", "seed", "model",
)  # fmt: skip

COMPETENCE = "competence"  # the table that says which models have learned the language


type Levels = dict[str, set[str] | None]  # each column's values, where they are known ahead


class KindSpec(Spec):
    """A job that works out numbers for a kind of experiment."""

    # None of the package's code is hashed, since a mere edit must not score models again.
    shared_code: ClassVar[tuple[str, ...]] = ()

    version: int = field(default=1, compare=False, kw_only=True)
    code: tuple[InputFile, ...] = field(default=(), kw_only=True)
    measures: tuple[str, ...] = field(default=(), kw_only=True)  # its columns beside `surprisal`
    measure: str = field(default="surprisal", kw_only=True)  # the one that its effect is made of


class LeadInSpec(Frozen):
    """What a model reads before each item. It has either a `file` or a prepared `text`."""

    file: InputFile | None = None
    text: str | None = None
    language: str | None = None
    sentences: int = 0
    tries: int = 1


class Scores(HashedSpec, KindSpec):
    """A job that runs models and keeps what they measured in one table."""

    step = rule = "score"  # with the rule `adapt`, it gets a GPU
    results_folder, file_names = "scores", ("scores.tsv",)
    driver = "simreader.experiments.measuring:store_scores"
    adapts: ClassVar[bool] = False  # for the estimate of its cost

    models: tuple[str, ...]  # their folders
    compute: ComputeSpec = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    columns: tuple[str, ...] = field(compare=False)  # `model` is filled in
    language: str | None = field(default=None, kw_only=True)  # of what they read, if they must know
    lead_in: LeadInSpec | None = field(default=None, kw_only=True)


class Effects(PlainlyNamedSpec, KindSpec):
    """A job that gathers an experiment's scores into the table that is fitted and drawn."""

    step, module = "effects", "effects"
    tables: ClassVar[tuple[str, ...]] = ("effects", "dropped")
    labels: ClassVar[tuple[str, ...]] = ()  # columns of its own that hold text, such as `1`

    models: tuple[ModelEntry, ...]
    repeated: tuple[ModelEntry, ...]  # further names of those models
    scores: tuple[str, ...] = field(default=(), kw_only=True)
    competence: tuple[str, ...] = field(default=(), kw_only=True)  # the scores of that check

    @property
    def driver(self) -> str:  # type: ignore[override]
        return "simreader.experiments.base.competence.table:with_check" if self.competence else ""

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*super().outputs, self.table(COMPETENCE)) if self.competence else super().outputs


class Adaptation(Frozen):
    rate: float
    carry_gradients: bool
