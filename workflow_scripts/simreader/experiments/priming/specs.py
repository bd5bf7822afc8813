"""What the jobs of a priming experiment are told."""

from simreader.core.specs import InputFile
from simreader.experiments import Effects, Figure, Scores

from .patterns import ItemFiles


class PrimingScores(Scores):
    """In this job one model adapts to one structure, at each rate, and is then tested."""

    label = "priming"
    rule = "adapt"
    adapts = True

    compared: tuple[str, ...]  # the folders of the models that must know an item's words
    stimuli: ItemFiles
    structures: tuple[str, ...]  # the primed one, and then the others
    fillers: str | None  # the folder of a prepared text
    sizes: tuple[int, int]  # the numbers of primes and of fillers
    rates: tuple[float, ...]
    carry_gradients: bool
    samples: int
    seed: int
    targets: ItemFiles | None = None
    target_language: str | None = None
    raw_fillers: tuple[InputFile, ...] = ()  # the fillers' sources, for a model of raw text
    has_given_lists: bool = False  # If so, the numbers of primes and of samples are the lists'.
    matrix: bool = False  # whether each sentence gets its `measure` for a word, in `per_word`

    @property
    def primed_structure(self) -> str:
        """Return the structure that the model adapts to."""
        return self.structures[0]

    @property
    def prime_count(self) -> int:
        """Return the number of primes in a sample, which is also that of each test's items."""
        return self.sizes[0]

    @property
    def filler_count(self) -> int:
        """Return the number of fillers that a sample's primes are shuffled into."""
        return self.sizes[1]


class PrimingEffects(Effects):
    """The job with this spec sets each test's scores against rate 0, and against their control."""

    stimuli: ItemFiles
    structures: tuple[str, ...]
    targets: ItemFiles | None = None
    has_given_lists: bool = False
    matrix: bool = False

    @property
    def labels(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the columns that hold names, which may look like numbers."""
        return ("prime", "tested", "sample") if self.has_given_lists else ("prime", "tested")

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the tables that the job writes."""
        tables = (*Effects.tables, "items", "priming")
        return (*tables, "adaptation") if self.matrix else tables


class MatrixFigure(Figure):
    """The job draws the matrix of adapted against tested structure, and writes it as a table."""

    tables = ("",)

    structures: tuple[str, ...]
