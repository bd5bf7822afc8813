"""The specs of the jobs that lead to models. The rules of `core/specs.py` hold here too."""

from collections.abc import Iterable
from dataclasses import field, replace
from pathlib import Path
from typing import Literal, Self

from simreader.core.frozen import Frozen
from simreader.core.specs import DOWNLOADS, ComputeSpec, HashedSpec, InputFile

RECORD = "model.json"
WEIGHTS = "weights.safetensors"
_VOCABULARY = "vocabulary.json"
_TOKENS = "tokens.safetensors"
# These are all that scoring needs of a model's folder, in the order in which they are written.
MODEL_FILES = (WEIGHTS, _VOCABULARY, RECORD)

# These are three values of `ModelEntry.model_type`.
NETWORK = "network"
PRETRAINED = "pretrained"
MASKED = "masked"

# Whether a Hugging Face model's words count their own ends, or do so as in the tool minicons
SpaceCorrection = bool | Literal["minicons"]


class RemoteFile(Frozen):
    """A remote file is one of the files that a source's download fetches."""

    path: str  # under the downloads folder, and under a mirror
    url: str = field(compare=False)
    sha256: str | None


class DownloadSpec(HashedSpec):
    """A download job fetches the files of one source in the registry."""

    step = "download"
    rule = "download"
    results_folder = "downloads/.sources"
    file_names = ("source.json",)
    task = "simreader.corpora.download:download"

    source: str  # its name in the registry
    remotes: tuple[RemoteFile, ...]
    licence: str = field(compare=False)
    credit: str = field(compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the source."""
        return self.source

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Return the downloaded files, which lie outside the job's own folder."""
        return tuple(DOWNLOADS / remote.path for remote in self.remotes)


class Tokeniser(Frozen):
    """A tokeniser says how a sentence is cut into the tokens that a model reads."""

    lowercase: bool = False
    # Take a word as typed if the vocabulary has it: another tool may have split its text otherwise.
    trust_vocabulary: bool = False
    subwords: bool = False
    turkish: bool = False  # The lower case of İ is i, and that of I is ı.


class TextSpec(HashedSpec):
    """A text job tokenises one language's sources, and splits them for training and testing."""

    step = "text"
    rule = "text"
    results_folder = "texts"
    file_names = (_TOKENS, _VOCABULARY, "text.json")
    task = "simreader.corpora.text:prepare_text"

    language: str
    sources: tuple[InputFile, ...]
    sentences: int | None  # None takes them all.
    max_sentence_tokens: int
    min_article_words: int
    tokeniser: Tokeniser
    seed: int
    notes: tuple[str, ...] = field(default=(), compare=False)
    is_sample: bool = False  # Its `sentences` are drawn at random, and are not the first ones.

    @property
    def label(self) -> str:
        """Name the folder after the language and the number of sentences, as in `en-48000`."""
        return f"{self.language}-{self.sentences or 'all'}"


class CorpusPart(Frozen):
    """A part says what one text adds to a corpus: its share and its words."""

    text: str  # the prepared text's folder
    language: str
    share: float  # The shares of a corpus sum to 1.
    vocabulary: int  # how many of the text's most frequent words are known
    extra_words: tuple[str, ...] = ()
    min_count: int = 1


def mixture_label(shares: Iterable[tuple[str, float]]) -> str:
    """Name a mixture by its languages and their shares in percent, as in `nl75-en25`."""
    return "-".join(f"{language}{round(100 * share)}" for language, share in shares)


class CorpusSpec(HashedSpec):
    """A corpus job mixes texts into the tokens and the vocabulary that a model trains on."""

    step = "corpus"
    rule = "corpus"
    results_folder = "corpora"
    file_names = (_TOKENS, _VOCABULARY, "corpus.json")
    task = "simreader.corpora.mix:mix_corpus"

    parts: tuple[CorpusPart, ...]
    presentation: str  # shuffled, in_turn, joined or overlapping
    unit: str  # sentences, tokens or words
    seed: int
    fraction: float = 1.0
    augment: float = 0.0
    subwords: bool = False
    inherits: str | None = None  # the earlier stage's corpus or model, whose words stay known
    separate: bool = False  # Each language has vocabulary entries of its own.
    draw: int = 1  # which sample and order of the training part. All draws have one vocabulary.
    size: int | None = None  # in units, in the place of `fraction`
    no_larger_than: tuple[str, ...] = ()  # the texts of the corpora that it is compared with

    @property
    def label(self) -> str:
        """Name the folder after the mixture, as in `nl75-en25`."""
        mixture = mixture_label((part.language, part.share) for part in self.parts)
        return f"{mixture}-augmented" if self.augment else mixture


class NetworkSpec(Frozen):
    """A network can be built from this shape and the size of its vocabulary."""

    type: str  # a key of `models.architectures.ARCHITECTURES`
    size: int
    layers: int
    dropout: float
    heads: int | None = None
    window: int | None = None  # how many tokens it sees, if it carries no state
    embedding_size: int | None = None  # if that differs from `size`
    tied: bool = False  # The embeddings and the output layer share one matrix.

    @property
    def layout(self) -> tuple[object, ...]:
        """Return what two networks must share for one to start from the other's weights."""
        return self.type, self.size, self.layers, self.heads, self.embedding_size or self.size


class Schedule(Frozen):
    """A schedule says how a network is trained. The study's keys have the same names."""

    learning_rate: float | None  # None where a search picks it
    bptt: int
    batch_size: int
    epochs: int
    clip: float
    patience: int
    decay: float
    optimiser: str = "sgd"
    options: tuple[tuple[str, float], ...] = ()  # the settings that only this optimiser has
    keep: str = "best"  # which weights are kept: best or last


class TrainingSpec(HashedSpec):
    """A training job trains one network on one corpus."""

    step = "train"
    rule = "train"
    results_folder = "models"
    file_names = MODEL_FILES
    task = "simreader.training.train:train_model"

    corpus: str  # its folder
    shape: NetworkSpec
    schedule: Schedule
    seed: int
    search: str | None = None  # the folder of the search that picks its learning rate
    start: str | None = None  # the folder of the earlier stage's model
    compute: ComputeSpec = field(default=ComputeSpec(), compare=False)
    snapshots: int = 0  # in each epoch
    corpus_label: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the network, its corpus and its seed: `lstm-64-en100-seed1`."""
        parts = [self.shape.type, str(self.shape.size), self.corpus_label]
        if self.start:
            parts.append("continued")
        parts.append(f"seed{self.seed}")
        return "-".join(parts)


class RateTrialSpec(TrainingSpec):
    """A trial trains a network only to try one learning rate of a search."""

    rule = "trial"
    results_folder = "trials"


class PackSpec(HashedSpec):
    """A pack trains several networks in one process, each into its own folder.

    Their own jobs then find them finished.
    """

    step = "pack"
    rule = "pack"
    results_folder = ".packs"
    file_names = ("pack.json",)
    task = "simreader.training.train:train_pack"

    members: tuple[TrainingSpec, ...]

    @property
    def label(self) -> str:
        """Name the folder after the number of networks and their shape, as in `4-of-lstm-64`."""
        shape = self.members[0].shape
        return f"{len(self.members)}-of-{shape.type}-{shape.size}"


class RateSearchSpec(HashedSpec):
    """A search picks the learning rate whose trial has the best validation perplexity."""

    step = "pick"
    rule = "pick"
    results_folder = "searches"
    file_names = ("search.json",)
    task = "simreader.training.rate_search:pick_rate"

    type: str  # of the network
    trials: tuple[str, ...]  # their folders

    @property
    def label(self) -> str:
        """Name the folder after the type of network."""
        return self.type


class ImportSpec(HashedSpec):
    """An import converts a network that another tool has trained."""

    step = "import"
    rule = "import_model"
    results_folder = "imported"
    file_names = MODEL_FILES
    task = "simreader.models.importing.convert:run_import"
    label = "converted"

    weights: InputFile
    vocabulary: InputFile
    lowercase: bool
    nonlinearity: str | None
    notes: tuple[str, ...] = field(default=(), compare=False)
    validation: str | None = None  # the folder of the text on whose validation part it is measured


class CopiedModelSpec(HashedSpec):
    """A stored model is copied, so that the results do not depend on where its folder lies."""

    step = "import"
    rule = "import_model"
    results_folder = "imported"
    file_names = MODEL_FILES
    task = "simreader.models.record:copy_model"
    label = "copied"

    files: tuple[InputFile, ...]  # in the order of `MODEL_FILES`


class ArchiveMember(Frozen):
    """A member is a file inside an exported archive. Like an input, it is known by its content."""

    identity: str  # its sha256
    name: str = field(compare=False)


class ArchivedModelSpec(HashedSpec):
    """An exported model is unpacked by a job with this spec.

    Only the model's files are hashed, so it gets the same folder as a copy of that model would.
    """

    step = "import"
    rule = "import_model"
    results_folder = "imported"
    file_names = MODEL_FILES
    task = "simreader.models.unpack:unpack_model"
    label = "copied"

    files: tuple[ArchiveMember, ...]  # in the order of `MODEL_FILES`
    archive: InputFile = field(compare=False)


class NgramSpec(HashedSpec):
    """An n-gram model of one corpus is counted by a job with this spec."""

    step = "import"
    rule = "derive"
    results_folder = "models"
    file_names = (RECORD,)
    task = "simreader.models.ngram:count_ngrams"

    corpus: str  # its folder
    order: int
    seed: int
    corpus_label: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the order, the corpus and the seed: `5-gram-en100-seed1`."""
        return f"{self.order}-gram-{self.corpus_label}-seed{self.seed}"

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Return the counts and the vocabulary, which not every job of its rule writes."""
        return self.folder / WEIGHTS, self.folder / _VOCABULARY


class MemoryLimit(Frozen):
    """A limit on memory says what a reader keeps of the words before the one that it predicts."""

    words: int | None = None  # It keeps no more than this many last words.
    decay: float = 0.0  # the chance of losing a word, with each further word that is read
    samples: int = 16  # of what is left, where there are more possibilities than these

    def __str__(self) -> str:
        """Describe the loss as tables and folders name it, as in `last 4 words, decay 0.2`."""
        parts = []
        if self.words == 1:
            parts.append("last word")
        elif self.words:
            parts.append(f"last {self.words} words")
        if self.decay:
            parts.append(f"decay {self.decay:g}")
        return ", ".join(parts) or "no loss"


class LossyContextSpec(HashedSpec):
    """A lossy-context model is another with less memory. Its folder links to that one's files."""

    step = "import"
    rule = "derive"
    results_folder = "models"
    file_names = (RECORD,)
    task = "simreader.models.record:limit_memory"

    model: str  # the other model's folder
    memory: MemoryLimit
    model_label: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the other model and the loss of memory."""
        return f"{self.model_label}-{self.memory}"


class AdaptedModelSpec(HashedSpec):
    """An adapted model is another that has learned from some sentences, and has new weights."""

    step = "import"
    rule = "derive"
    results_folder = "models"
    file_names = (RECORD,)
    task = "simreader.sheets.adapted_group:store_adapted"

    model: str  # the other model's folder
    text: InputFile
    rate: float
    carry_gradients: bool = False
    language: str | None = None  # of the text, for a model with separate entries
    model_label: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the other model."""
        return f"{self.model_label}-adapted"

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Return the weights, which not every job of its rule writes."""
        return (self.folder / WEIGHTS,)


class RevisionsSpec(HashedSpec):
    """A Hugging Face model's revisions become one model, whose folder links to all of them."""

    step = "import"
    rule = "derive"
    results_folder = "models"
    file_names = (RECORD,)
    task = "simreader.models.record:link_revisions"

    revisions: tuple[str, ...]  # their folders, from the earliest
    tokens: tuple[int, ...]  # that the model had read at each
    model_label: str = field(default="", compare=False)

    @property
    def label(self) -> str:
        """Name the folder after the model."""
        return f"{self.model_label}-revisions"

    @property
    def snapshots(self) -> int:
        """Return how many snapshots the model has, by which experiments tell that it has any."""
        return len(self.revisions)


class HuggingFaceSpec(HashedSpec):
    """A pretrained model is kept under results/, whether it is from the hub or from a folder."""

    step = "download"
    rule = "download_model"
    results_folder = "downloads/.sources"
    file_names = (RECORD,)
    task = "simreader.models.huggingface.fetch:fetch_model"

    identity: tuple[str, ...]  # its name on the hub, or the checksums of a folder's files
    source: str = field(compare=False)  # that name or that folder
    revision: str
    space_correction: SpaceCorrection
    files: tuple[InputFile, ...] = field(default=(), compare=False)  # only of a folder
    start_token: str | None = None
    masked: bool = False

    @property
    def name_without_owner(self) -> str:
        """Return the last part of the model's name on the hub, as in `distilgpt2`."""
        return self.source.rpartition("/")[2]

    @property
    def label(self) -> str:
        """Name the folder after the model on the hub. A local folder's name plays no part."""
        return "pretrained" if self.files else self.name_without_owner

    @property
    def other_outputs(self) -> tuple[Path, ...]:
        """Return the folder in which `transformers` saves the model."""
        return (self.folder / "pretrained",)


class ModelEntry(Frozen):
    """An entry describes one model under the names that one study gives it.

    A model from another tool has its group's name in the place of a corpus and an architecture.
    """

    folder: str
    group: str
    corpus: str
    architecture: str
    size: int | None  # For a model from elsewhere, only its record knows.
    seed: int
    # Models of different types never share a variance or a mean. The type is `network`,
    # `pretrained`, `masked`, an n-gram's order as in `5-gram`, or a version of one of these that
    # has less memory or has adapted.
    model_type: str = NETWORK

    # The remaining fields follow from the others, and are neither hashed nor columns of tables.

    # It is one of many networks that simreader could have trained with its settings, here or in
    # another study. A model from another tool is instead studied for itself.
    is_trained_network: bool = field(default=False, compare=False)
    # These are the study's names for the corpora of its stages of training, from the first. There
    # are none unless the study defines them all.
    stage_corpora: tuple[str, ...] = field(default=(), compare=False)

    @property
    def name(self) -> str:
        """Return the name of the model's folder, which tables have in the column `model`."""
        return Path(self.folder).name

    def as_version(self, version: str) -> Self:
        """Return the entry of a changed version of this model, which is not pooled with this one.

        `version` says in a few words how it differs, as in `last 4 words`.
        """
        return replace(
            self,
            architecture=f"{self.architecture} ({version})",
            model_type=f"{self.model_type} ({version})",
        )
