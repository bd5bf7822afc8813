"""What each job is told: settings resolved from the study, free of the user's names.

These are plain dataclasses, so that training and scoring can use them on a machine that has none of
the planning libraries. A default here is the value that `keys.essence` leaves out of hashes, and
must never change. The defaults that users see are in `schema.py`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from simreader.study.keys import METHOD_VERSIONS, digest, slug

RESULTS = Path("results")
DOWNLOADS = RESULTS / "downloads"
RECORD = "model.json"
# All that scoring needs of a model's folder, in the order in which they are written
MODEL_FILES = ("weights.safetensors", "vocabulary.json", RECORD)


@dataclass(frozen=True)
class Spec:
    """One job's settings. Other jobs' products appear in it as paths, which hold their hashes."""

    stage: ClassVar[str]

    @cached_property
    def key(self) -> str:
        return digest([self.stage, METHOD_VERSIONS[self.stage], self])

    @property
    def marker(self) -> Path:
        """The file that says that this job, with these very settings, is done."""
        raise NotImplementedError

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (self.marker,)


@dataclass(frozen=True)
class Keyed(Spec):
    """A job whose product is a folder named by a readable label and its hash."""

    shelf: ClassVar[str]

    @property
    def label(self) -> str:
        raise NotImplementedError

    @property
    def folder(self) -> Path:
        return RESULTS / self.shelf / f"{slug(self.label)}-{self.key}"

    @property
    def marker(self) -> Path:
        return self.folder / ".done"


@dataclass(frozen=True)
class Named(Spec):
    """A job whose products have plain names in the study's folder, and a key file beside them."""

    study: str
    name: str
    notes: tuple[str, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        raise NotImplementedError

    @property
    def marker(self) -> Path:
        return RESULTS / self.study / ".keys" / f"{self.stage}.{self.name}" / self.key

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (self.marker, *self.files)

    def table(self, kind: str = "") -> Path:
        stem = f"{self.name}.{kind}" if kind else self.name
        return RESULTS / self.study / "tables" / f"{stem}.tsv"


@dataclass(frozen=True)
class InputFile:
    """A file that a job reads, known by its content and not by its place."""

    identity: str  # its sha256; failing that its URL, or its generator's name and version
    path: str = field(compare=False)
    format: str = "auto"


@dataclass(frozen=True)
class RemoteFile:
    path: str  # under the downloads folder, and under a mirror
    url: str = field(compare=False)
    sha256: str | None


@dataclass(frozen=True)
class Download(Keyed):
    stage = "download"
    shelf = "downloads/.sources"

    source: str
    remotes: tuple[RemoteFile, ...]
    licence: str = field(compare=False)
    credit: str = field(compare=False)

    @property
    def label(self) -> str:
        return self.source


@dataclass(frozen=True)
class Tokeniser:
    lowercase: bool = False
    # Take a word as typed if the vocabulary has it: another tool may have split its text otherwise.
    trust_vocabulary: bool = False
    subwords: bool = False


@dataclass(frozen=True)
class Text(Keyed):
    stage = "text"
    shelf = "texts"

    language: str
    sources: tuple[InputFile, ...]
    sentences: int | None
    max_sentence_tokens: int
    min_article_words: int
    tokeniser: Tokeniser
    seed: int
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        return f"{self.language}-{self.sentences or 'all'}"


@dataclass(frozen=True)
class Part:
    """One text's part in a corpus."""

    text: str
    language: str
    share: float
    vocabulary: int
    extra_words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus(Keyed):
    stage = "corpus"
    shelf = "corpora"

    parts: tuple[Part, ...]
    presentation: str  # shuffled, in_turn or joined
    unit: str  # sentences or tokens
    seed: int
    fraction: float = 1.0
    augment: float = 0.0
    subwords: bool = False
    inherits: str | None = None  # the earlier stage's corpus or model, whose words stay known
    separate: bool = False  # each language has entries of its own

    @property
    def label(self) -> str:
        mix = "-".join(f"{part.language}{round(100 * part.share)}" for part in self.parts)
        return f"{mix}-augmented" if self.augment else mix


@dataclass(frozen=True)
class Shape:
    """All that is needed to build a network, but for the size of its vocabulary."""

    type: str
    size: int
    layers: int
    dropout: float
    heads: int | None = None
    window: int | None = None
    embedding_size: int | None = None
    tied: bool = False

    @property
    def layout(self) -> tuple[object, ...]:
        """What two networks must share for one to take over the other's weights."""
        return self.type, self.size, self.layers, self.heads, self.embedding_size or self.size


@dataclass(frozen=True)
class Schedule:
    learning_rate: float | None  # None where a search picks it
    bptt: int
    batch_size: int
    epochs: int
    clip: float
    patience: int
    decay: float


@dataclass(frozen=True)
class Compute:
    """How a job runs, which is no part of what it computes."""

    device: str = "auto"
    checkpoint_minutes: float = 10.0
    models_per_gpu: int = 1
    cuda_graphs: bool = False
    mixed_precision: bool = False
    fused_loss: bool = False


@dataclass(frozen=True)
class Training(Keyed):
    stage = "train"
    shelf = "models"

    corpus: str
    shape: Shape
    schedule: Schedule
    seed: int
    search: str | None = None
    start: str | None = None  # the earlier stage's model
    compute: Compute = field(default=Compute(), compare=False)
    snapshots: int = 0  # in each epoch

    @property
    def label(self) -> str:
        mix = Path(self.corpus).name.rpartition("-")[0]
        stage = "-continued" if self.start else ""
        return f"{self.shape.type}-{self.shape.size}-{mix}{stage}-seed{self.seed}"


@dataclass(frozen=True)
class Trial(Training):
    """A model trained to try one learning rate."""

    shelf = "trials"


@dataclass(frozen=True)
class Pick(Keyed):
    stage = "pick"
    shelf = "searches"

    type: str
    trials: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.type


@dataclass(frozen=True)
class Import(Keyed):
    stage = "import"
    shelf = "imported"

    weights: InputFile
    vocabulary: InputFile
    lowercase: bool
    nonlinearity: str | None
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        return "converted"


@dataclass(frozen=True)
class Copy(Keyed):
    """A model of ours from elsewhere, copied so that the results do not depend on its place."""

    stage = "import"
    shelf = "imported"

    files: tuple[InputFile, ...]

    @property
    def label(self) -> str:
        return "copied"


@dataclass(frozen=True)
class HuggingFace(Keyed):
    stage = "download"
    shelf = "downloads/.sources"

    identity: tuple[str, ...]  # its name, or the checksums of a folder's files
    source: str = field(compare=False)
    revision: str
    space_correction: bool

    @property
    def label(self) -> str:
        return self.source.rpartition("/")[2] if self.identity == (self.source,) else "pretrained"


@dataclass(frozen=True)
class ModelEntry:
    """A model under the names that one study gives it."""

    folder: str
    group: str
    corpus: str
    architecture: str
    size: int | None  # for an imported model, only its record knows
    seed: int

    @property
    def name(self) -> str:
        return Path(self.folder).name


@dataclass(frozen=True)
class Summary(Named):
    stage = "summary"

    models: tuple[ModelEntry, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table(), self.table("corpora"), self.table("curves"))
