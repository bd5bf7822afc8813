"""The study file: its keys, defaults and checks. `docs/study.md` is generated from this."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from simreader.study.experiment_schema import Experiment, Table
from simreader.study.fields import (
    Count,
    Folded,
    Language,
    Listed,
    Name,
    Positive,
    Section,
    Seed,
    expand,
    problem,
)

CorpusFormat = Literal[
    "auto", "text", "wrapped", "articles", "tokenised", "wikitext", "conllu", "wikiextractor",
    "dump", "parquet",
]  # fmt: skip

# Table 1 of Roslund and Matusevych (2022)
PAPER_DEFAULTS: dict[str, dict[str, Any]] = {
    "srn": {"layers": 1, "bptt": 3, "learning_rate": 2.0},
    "lstm": {"layers": 2, "bptt": 35, "learning_rate": 20.0},
    "transformer": {"layers": 8, "bptt": 35, "learning_rate": 2.0, "heads": 8},
}


class Source(Section):
    """Where a text comes from. A plain string is a registry name or a path."""

    path: str = Field(
        description="A name in the registry, or a file, folder, archive or pattern, relative to "
        "the study file."
    )
    format: Annotated[CorpusFormat, Folded] = Field(
        "auto", description="See [corpus formats](data.md#corpus-formats)."
    )


class Text(Section):
    """Sentences in one language, split 80:10:10."""

    language: Language = Field(description="A code such as `en` or `nl`.")
    sources: Listed[Annotated[Source, expand("path")]] = Field(
        description="Read in this order, until there are enough sentences."
    )
    sentences: Count | None = Field(
        None, description="Distinct sentences to take, before the split. By default, all."
    )
    vocabulary: Count = Field(50000, description="How many of the most frequent words are known.")
    subwords: bool = Field(
        False,
        description="Make `vocabulary` that many subwords, for languages that words do not suit.",
    )
    extra_words: list[str] = Field([], description="Words that are known whatever their frequency.")
    lowercase: bool = Field(False, description="Lower-case the text, and later the stimuli.")
    max_sentence_tokens: Count = Field(200, description="Longer sentences are left out.")
    min_article_words: int = Field(0, ge=0, description="Shorter articles are left out.")
    seed: Seed = Field(1, description="Decides the split.")


class Corpus(Section):
    """What a model is trained on: a mixture of texts."""

    mix: dict[str, Positive] = Field(
        min_length=1, description="Each text's share. Shares are scaled to sum to 1."
    )
    order: Listed[str] | None = Field(
        None, description="Present the texts in this order in every epoch. By default, shuffled."
    )
    batches: Annotated[Literal["in_turn", "joined"], Folded] = Field(
        "in_turn",
        description="With `order`: `in_turn` batches each text on its own; `joined` joins them and "
        "cuts the whole into columns, which puts all of them into every batch.",
    )
    shares: Annotated[Literal["sentences", "tokens"], Folded] = Field(
        "sentences", description="What the shares and the size count."
    )
    entries: Annotated[Literal["shared", "separate"], Folded] = Field(
        "shared",
        description="Whether a spelling that two languages have is one vocabulary entry, or one "
        "in each. Items for `separate` models need a `language`.",
    )
    fraction: Positive = Field(
        1.0, description="The corpus's size, as a fraction of its smallest text's training part."
    )
    augment: float = Field(
        0.0,
        ge=0,
        le=10,
        description="Add this many [augmented](method.md#augmentation) tokens for each real one. "
        "Choi and Park's ratio is 0.65.",
    )
    seed: Seed = Field(1, description="Decides which sentences are taken, and their order.")

    @model_validator(mode="after")
    def _order_fits_mix(self) -> Self:
        if self.order is not None and set(self.order) != set(self.mix):
            raise problem("order", f"must list the texts of `mix`: {', '.join(self.mix)}")
        if self.order is None and self.batches == "joined":
            raise problem("batches", "`joined` needs an `order`")
        return self


class RateSearch(Section):
    """Picks an architecture's learning rate by validation perplexity, on one model."""

    corpus: str = Field(description="The corpus of the trial models.")
    size: Count = Field(description="Their size.")
    rates: Listed[Positive] = Field([20.0, 2.0, 0.2, 0.02], description="The rates to try.")
    epochs: Count | None = Field(None, description="By default, the architecture's own.")
    seed: Seed = Field(1, description="Their seed.")


class Architecture(Section):
    """A kind of network and how it is trained. Defaults are Roslund and Matusevych's."""

    type: Annotated[Literal["srn", "lstm", "transformer"], Folded] = Field(
        description="The kind of network."
    )
    layers: Count | None = Field(None, description="By default 1 (SRN), 2 (LSTM), 8 (Transformer).")
    bptt: Count | None = Field(
        None,
        description="Tokens in a training window, which is also the Transformer's context. "
        "By default 3 (SRN) or 35.",
    )
    learning_rate: Positive | None = Field(None, description="By default 20 (LSTM) or 2.")
    rate_search: RateSearch | None = Field(None, description="In place of `learning_rate`.")
    heads: Count | None = Field(None, description="A Transformer's attention heads. By default 8.")
    batch_size: Count = Field(64, description="Columns of text in a batch.")
    dropout: float = Field(0.2, ge=0, lt=1, description="On embeddings and after each layer.")
    epochs: Count = Field(10, description="Passes over the corpus.")
    clip: Positive = Field(0.25, description="The largest gradient norm.")
    patience: Count = Field(
        3, description="Epochs without a better validation perplexity before the rate falls."
    )
    decay: float = Field(4.0, ge=1, description="What the rate is then divided by.")

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.heads is not None and self.type != "transformer":
            raise problem("heads", "only a Transformer has heads")
        if self.rate_search and self.learning_rate is not None:
            raise problem("rate_search", "give either this or `learning_rate`")
        return self

    def setting(self, key: str) -> Any:
        """The value of a key whose default depends on the type."""
        return getattr(self, key) or PAPER_DEFAULTS[self.type].get(key)


class Grid(Section):
    """A group of models: one for each combination. The order given is the order in the results."""

    corpus: Listed[str] = Field(description="Names from `corpora`.")
    architecture: Listed[str] = Field(
        description="Names from `architectures`, or `srn`, `lstm`, `transformer` for the defaults."
    )
    size: Listed[Count] = Field(description="Embedding and hidden sizes.")
    seed: Listed[Seed] = Field([1], description="Random initialisations.")
    after: str | None = Field(
        None,
        description="An earlier stage: a group whose one model, or whose model of the same "
        "architecture, size and seed, each of these starts from.",
    )
    snapshots: int = Field(
        0,
        ge=0,
        le=100,
        description="Keep the weights at this many even steps of each epoch, and after each text "
        "of an `order`. Models with snapshots are trained and stored apart from those without.",
    )


class Imported(Section):
    """A group of one model that was trained by another tool."""

    weights: str = Field(description="A state dict, a whole pickled module, or safetensors.")
    vocabulary: str = Field(description="One word a line, in the order of the weights' rows.")
    lowercase: bool = Field(False, description="Whether it was trained on lower-cased text.")
    nonlinearity: Annotated[Literal["tanh", "relu"], Folded] | None = Field(
        None, description="For an Elman network's state dict, which does not say. By default tanh."
    )


class Stored(Section):
    """A group of one model that simreader trained or imported earlier."""

    folder: str = Field(description="The model's folder.")


class Pretrained(Section):
    """A group of one causal model from Hugging Face."""

    huggingface: str = Field(description="Its name, such as `distilbert/distilgpt2`, or a folder.")
    revision: str = Field("main", description="A branch, tag or commit.")
    space_correction: bool = Field(
        False,
        description="Count the [end of a word](method.md#hugging-face-models) with that word.",
    )


def _kind_of_group(content: Any) -> str:
    if isinstance(content, Section):
        return type(content).__name__
    kinds = {"folder": "Stored", "huggingface": "Pretrained"} | dict.fromkeys(
        ["weights", "vocabulary"], "Imported"
    )
    return next(
        (kinds[key] for key in kinds if isinstance(content, dict) and key in content), "Grid"
    )


Group = Annotated[
    Annotated[Grid, Tag("Grid")]
    | Annotated[Imported, Tag("Imported")]
    | Annotated[Stored, Tag("Stored")]
    | Annotated[Pretrained, Tag("Pretrained")],
    Discriminator(_kind_of_group),
]


class Compute(Section):
    """How jobs run. Changing these retrains nothing."""

    device: Annotated[Literal["auto", "cpu", "cuda"], Folded] = Field(
        "auto", description="`auto` takes a GPU where there is one."
    )
    threads: Count | None = Field(
        None, description="Threads for each model. By default the cores are shared out."
    )
    checkpoint_minutes: Positive = Field(10.0, description="Time between checkpoints.")
    models_per_gpu: Count = Field(1, description="Jobs that share a card, outside a cluster.")
    cuda_graphs: bool = Field(
        False, description="On a GPU, replay each step as one graph. Unmeasured."
    )
    mixed_precision: bool = Field(
        False, description="On a GPU, train in bfloat16. Scoring stays float32. Unmeasured."
    )
    fused_loss: bool = Field(
        False, description="With `mixed_precision`, compile the loss. Unmeasured."
    )


class Study(Section):
    """The top level."""

    name: Name = Field(description="Figures and tables go to `results/<name>/`.")
    texts: dict[str, Text] = Field({}, description="Texts, by a name of yours.")
    corpora: dict[str, Corpus] = Field({}, description="Corpora, by a name of yours.")
    architectures: dict[str, Architecture] = Field(
        {}, description="Architectures, by a name of yours."
    )
    models: dict[str, Group] = Field(min_length=1, description="Groups of models, by name.")
    experiments: dict[Name, Experiment] = Field(
        {}, description="Experiments, by the name that their figures and tables get."
    )
    scorecard: Listed[Annotated[Table, expand("path")]] | None = Field(
        None,
        description="Tables of [published claims](scorecard.md#a-file-of-claims) to judge the "
        "results by, such as `roslund-2022` and `choi-2022`.",
    )
    compute: Compute = Field(Compute(), description="Devices and threads.")
