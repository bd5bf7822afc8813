"""What the jobs of every kind of experiment are told. The rules of `core/specs.py` hold here.

A kind subclasses `Scores` and `Effects`, and adds a field for each of its own settings.
`ExperimentPlanner` fills in the fields that all kinds share.
"""

from dataclasses import field
from pathlib import Path
from typing import ClassVar

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.specs import ComputeSpec, HashedSpec, InputFile, PlainlyNamedSpec, Spec

# These columns describe a model in every experiment's table.
MODEL_COLUMNS = (
    "label",
    "group",
    "model_type",
    "corpus",
    "architecture",
    "size",
    "log_size",
    "seed",
    "model",
)

COMPETENCE = "competence"  # the table that says which models have learned the language

# A table's columns, each with its values if these are known before any job has run
type Levels = dict[str, set[str] | None]


class KindSpec(Spec):
    """A job with such a spec works out numbers for a kind of experiment.

    Attributes:
        version: The step's number in the kind's `Versions`. The planner fills it in.
        code: The source files whose content is hashed, as a plugin's are. The planner fills it in.
        measures: The word-level measures that its table has as columns beside `surprisal`.
        measure: The measure that the experiment's effect is made of.
    """

    # None of simreader's code is hashed, since a mere edit must not score models again.
    shared_code: ClassVar[tuple[str, ...]] = ()

    version: int = field(default=1, compare=False)
    code: tuple[InputFile, ...] = ()
    measures: tuple[str, ...] = ()
    measure: str = "surprisal"


class LeadInSpec(Frozen):
    """A model reads this before each item. It has either a `file` or a `text`.

    Attributes:
        file: A text file, all of which is read.
        text: The folder of a prepared text, of whose validation part a stretch is read.
        language: The language of that text.
        sentences: How many sentences a stretch has.
        tries: How many stretches are tried, of which the model keeps the best.
    """

    file: InputFile | None = None
    text: str | None = None
    language: str | None = None
    sentences: int = 0
    tries: int = 1


class Scores(HashedSpec, KindSpec):
    """A job with such a spec runs some models, and keeps what they measured in one table.

    The table's folder is named by the spec's hash, so every study with the same settings shares
    it. A subclass can set `label`, with which that name begins. One whose models learn as they
    read sets `rule = "adapt"`, which gives each model its own job and a GPU, and `adapts = True`.

    Attributes:
        models: The models' folders.
        compute: How the job runs.
        notes: Where the job's data come from, which its table repeats.
        columns: The table's columns. `measure` gives all of them but `model`.
        language: The language of the materials, for models with separate entries for each.
        lead_in: What the models read before each item.
    """

    step = "score"
    rule = "score"
    results_folder = "scores"
    file_names = ("scores.tsv",)
    driver = "simreader.experiments.measuring:store_scores"
    adapts: ClassVar[bool] = False

    models: tuple[str, ...]
    compute: ComputeSpec = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    columns: tuple[str, ...] = field(compare=False)
    language: str | None = None
    lead_in: LeadInSpec | None = None


class Effects(PlainlyNamedSpec, KindSpec):
    """A job with such a spec gathers an experiment's scores into the table that is fitted.

    A subclass can set `tables`, which lists all that the job writes, `module`, which names the
    kind's file with `gather`, and `labels`, which lists further columns that hold text even where
    it looks like a number.

    Attributes:
        models: The experiment's models, under the study's names.
        repeated: Further names of those models, which are listed as left out.
        scores: The paths of the tables of scores, as `add_scores` returns them.
        competence: The paths of the competence check's scores, if this job writes its table.
    """

    step = "effects"
    module: ClassVar[str] = "effects"
    tables: ClassVar[tuple[str, ...]] = ("effects", "dropped")
    labels: ClassVar[tuple[str, ...]] = ()

    models: tuple[ModelEntry, ...]
    repeated: tuple[ModelEntry, ...]
    scores: tuple[str, ...] = ()
    competence: tuple[str, ...] = ()

    @property
    def driver(self) -> str:  # type: ignore[override]
        """Return the function that checks competence before it calls `gather`, if there is one."""
        if self.competence:
            return "simreader.experiments.base.competence.table:check_then_gather"
        return ""

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the paths of its `tables`, and of the table of competence if it writes that."""
        if self.competence:
            return (*super().outputs, self.table(COMPETENCE))
        return super().outputs


class Adaptation(Frozen):
    """These settings say how a model learns from each sentence that it has read.

    Attributes:
        rate: The learning rate.
        carry_gradients: Whether gradients add up over sentences, as in neural-complexity 1.x.
    """

    rate: float
    carry_gradients: bool
