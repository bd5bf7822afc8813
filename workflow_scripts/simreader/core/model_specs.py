"""The specs of the jobs that lead to models. The rules of `specs.py` hold here too."""

from dataclasses import field
from pathlib import Path

from simreader.core.frozen import Frozen
from simreader.core.specs import DOWNLOADS, Compute, HashedSpec, InputFile

RECORD, WEIGHTS = "model.json", "weights.safetensors"
# All that scoring needs of a model's folder, in the order in which they are written
MODEL_FILES = (WEIGHTS, "vocabulary.json", RECORD)
NETWORK, PRETRAINED = "network", "pretrained"
_TOKENS = ("tokens.safetensors", "vocabulary.json")


class RemoteFile(Frozen):
    path: str  # under the downloads folder, and under a mirror
    url: str = field(compare=False)
    sha256: str | None


class Download(HashedSpec):
    stage = rule = "download"
    results_folder, file_names = "downloads/.sources", ("source.json",)
    task = "simreader.corpora.download:download"

    source: str
    remotes: tuple[RemoteFile, ...]
    licence: str = field(compare=False)
    credit: str = field(compare=False)

    @property
    def label(self) -> str:
        return self.source

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        return tuple(DOWNLOADS / remote.path for remote in self.remotes)


class Tokeniser(Frozen):
    lowercase: bool = False
    # Take a word as typed if the vocabulary has it: another tool may have split its text otherwise.
    trust_vocabulary: bool = False
    subwords: bool = False
    turkish: bool = False  # the lower case of İ is i, and that of I is ı


class Text(HashedSpec):
    stage = rule = "text"
    results_folder, file_names = "texts", (*_TOKENS, "text.json")
    task = "simreader.corpora.text:prepare_text"

    language: str
    sources: tuple[InputFile, ...]
    sentences: int | None
    max_sentence_tokens: int
    min_article_words: int
    tokeniser: Tokeniser
    seed: int
    notes: tuple[str, ...] = field(default=(), compare=False)
    is_sample: bool = False  # its `sentences` are drawn at random, and are not the first ones

    @property
    def label(self) -> str:
        return f"{self.language}-{self.sentences or 'all'}"


class CorpusPart(Frozen):
    """One text's part in a corpus."""

    text: str
    language: str
    share: float
    vocabulary: int
    extra_words: tuple[str, ...] = ()
    min_count: int = 1


class Corpus(HashedSpec):
    stage = rule = "corpus"
    results_folder, file_names = "corpora", (*_TOKENS, "corpus.json")
    task = "simreader.corpora.mix:mix_corpus"

    parts: tuple[CorpusPart, ...]
    presentation: str  # shuffled, in_turn, joined or overlapping
    unit: str  # sentences, tokens or words
    seed: int
    fraction: float = 1.0
    augment: float = 0.0
    subwords: bool = False
    inherits: str | None = None  # the earlier stage's corpus or model, whose words stay known
    separate: bool = False  # each language has entries of its own
    draw: int = 1  # which sample and order of the training part. All draws have one vocabulary.
    size: int | None = None  # in units, in the place of `fraction`
    no_larger_than: tuple[str, ...] = ()  # the texts of the corpora that it is compared with

    @property
    def label(self) -> str:
        mix = "-".join(f"{part.language}{round(100 * part.share)}" for part in self.parts)
        return f"{mix}-augmented" if self.augment else mix


class NetworkSpec(Frozen):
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


class Schedule(Frozen):
    learning_rate: float | None  # None where a search picks it
    bptt: int
    batch_size: int
    epochs: int
    clip: float
    patience: int
    decay: float
    optimiser: str = "sgd"
    options: tuple[tuple[str, float], ...] = ()  # the optimiser's own
    keep: str = "best"  # or the last weights


class Training(HashedSpec):
    stage = rule = "train"
    results_folder, file_names = "models", MODEL_FILES
    task = "simreader.training.train:train_model"

    corpus: str
    shape: NetworkSpec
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


class RateCandidate(Training):
    """A model trained to try one learning rate."""

    rule, results_folder = "trial", "trials"


class Pack(HashedSpec):
    """Models that one process trains, each in its own folder. Their own jobs find them finished."""

    stage = rule = "pack"
    results_folder, file_names = ".packs", ("pack.json",)
    task = "simreader.training.train:train_pack"

    members: tuple[Training, ...]

    @property
    def label(self) -> str:
        return f"{len(self.members)}-of-{self.members[0].shape.type}-{self.members[0].shape.size}"


class RateChoice(HashedSpec):
    stage = rule = "pick"
    results_folder, file_names = "searches", ("search.json",)
    task = "simreader.training.rate_search:pick_rate"

    type: str
    trials: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.type


class Import(HashedSpec):
    stage, rule = "import", "import_model"
    results_folder, file_names = "imported", MODEL_FILES
    task = "simreader.models.importing.convert:run_import"

    weights: InputFile
    vocabulary: InputFile
    lowercase: bool
    nonlinearity: str | None
    notes: tuple[str, ...] = field(default=(), compare=False)
    validation: str | None = None  # the text on whose validation part it is measured

    label = "converted"


class CopiedModel(HashedSpec):
    """A model of ours from elsewhere, copied so that the results do not depend on its place."""

    stage, rule = "import", "import_model"
    results_folder, file_names = "imported", MODEL_FILES
    task = "simreader.models.record:copy_model"

    files: tuple[InputFile, ...]

    label = "copied"


class Ngram(HashedSpec):
    stage, rule = "import", "derive"
    results_folder, file_names = "models", (RECORD,)
    task = "simreader.models.ngram:count_ngrams"

    corpus: str
    order: int
    seed: int

    @property
    def label(self) -> str:
        return f"{self.order}-gram-{Path(self.corpus).name.rpartition('-')[0]}-seed{self.seed}"

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        return tuple(self.folder / name for name in MODEL_FILES[:-1])


class Memory(Frozen):
    """What a reader keeps of the words before the one that it predicts."""

    words: int | None = None  # no more than these last ones
    decay: float = 0.0  # the chance of losing a word, with each further word that is read
    samples: int = 16  # of what is left, where there are more possibilities than these

    def __str__(self) -> str:
        last = f"last {self.words} words" if self.words != 1 else "last word"
        parts = [last] * bool(self.words) + [f"decay {self.decay:g}"] * bool(self.decay)
        return ", ".join(parts) or "no loss"


class Forgetful(HashedSpec):
    """Another model with less memory. Its folder has links to that one's files."""

    stage, rule = "import", "derive"
    results_folder, file_names = "models", (RECORD,)
    task = "simreader.models.record:limit_memory"

    model: str
    memory: Memory

    @property
    def label(self) -> str:
        return f"{Path(self.model).name.rpartition('-')[0]}-{self.memory}"


class HuggingFace(HashedSpec):
    stage, rule = "download", "download_model"
    results_folder, file_names = "downloads/.sources", (RECORD,)
    task = "simreader.models.huggingface.model:fetch_model"

    identity: tuple[str, ...]  # its name, or the checksums of a folder's files
    source: str = field(compare=False)
    revision: str
    space_correction: bool
    files: tuple[InputFile, ...] = field(default=(), compare=False)
    start_token: str | None = None

    @property
    def label(self) -> str:
        return self.source.rpartition("/")[2] if self.identity == (self.source,) else "pretrained"

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        return (self.folder / "pretrained",)


class ModelEntry(Frozen):
    """A model under the names that one study gives it."""

    folder: str
    group: str
    corpus: str
    architecture: str
    size: int | None  # for an imported model, only its record knows
    seed: int
    # Models of different types never share a variance or a mean: `network`, `pretrained`, an
    # n-gram's order as in `5-gram`, or any of these with less memory.
    model_type: str = NETWORK

    @property
    def name(self) -> str:
        return Path(self.folder).name

    @property
    def is_trained_network(self) -> bool:
        """Whether it is one of many networks that its settings could have given.

        A model from another tool is studied for itself. It has no size in the study, and has its
        group's name in the place of a corpus.
        """
        is_ours = self.size is not None or self.corpus != self.group
        return is_ours and self.model_type.startswith(NETWORK)
