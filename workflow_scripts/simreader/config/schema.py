"""The study file's keys, defaults and checks, from which its reference page is made.

Each kind of experiment has its keys in its own folder, and `study_schema` adds them to these.
"""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Column,
    Count,
    Encoding,
    Language,
    Level,
    Listed,
    Name,
    Positive,
    Section,
    Seed,
    doc,
    expand,
    problem,
)
from simreader.config.figure_settings import Figures
from simreader.config.model_groups import Group
from simreader.core.prose import listed
from simreader.core.specs import Arrangement, Option
from simreader.corpora.formats.catalogue import FORMATS
from simreader.models.architectures import TRAINABLE
from simreader.training.optimisers import OPTIMISERS

if TYPE_CHECKING:
    CorpusFormatName = str
else:
    CorpusFormatName = Literal["auto", *FORMATS]

_ABOUT_ENCODING = "The text is in this character encoding, such as `windows-1252` or `utf-16`."
_CHOSEN_ON_GPU = (
    "By default, it does so if that [passes a check](training.md#how-the-step-is-chosen)."
)


def _all_options() -> dict[str, Option]:
    """Return the keys that only some optimisers or some types of network have."""
    options: dict[str, Option] = {}
    for optimiser in OPTIMISERS.values():
        options |= optimiser.options
    for network in TRAINABLE.values():
        options |= network.options
    return options


def _describe_network_defaults(key: str) -> str:
    """List one setting's defaults, as in "1 for `srn` and 2 for `lstm`"."""
    return listed(f"{network.defaults[key]:g} for `{name}`" for name, network in TRAINABLE.items())


def _describe_default_learning_rates() -> str:
    sentences = [f"The default is {_describe_network_defaults('learning_rate')}."]
    for name, optimiser in OPTIMISERS.items():
        if optimiser.learning_rate:
            sentences.append(f"With `{name}`, it is {optimiser.learning_rate:g} for all of them.")
    return " ".join(sentences)


def _describe_default_searches() -> str:
    return " ".join(
        f"With `{name}`, the default is {listed(optimiser.rates)}."
        for name, optimiser in OPTIMISERS.items()
    )


class Table(Section):
    """A table is a CSV, TSV or `.rds` file, or a workbook. A plain string stands for `path`."""

    path: str = doc(
        ...,
        "The table is in this file, folder or pattern of files, relative to the study file, or has "
        "this name in simreader's registry of sources.",
    )
    columns: dict[str, str] = doc(
        {},
        "The columns that simreader needs have these names in your table, as in `{item: ItemID}`.",
    )
    sheet: str | None = doc(
        None, "This sheet of a workbook is read. Name it only if several have the right columns."
    )
    encoding: Encoding = doc("utf-8", _ABOUT_ENCODING)
    rename: dict[Column, Column] = doc(
        {}, "Your other columns get these new names, as in `{condition: construction}`."
    )
    missing: Listed[Level] | None = doc(
        None, 'A cell that holds one of these counts as empty, as in `["?", -1]`.'
    )
    where: dict[Column, Listed[Level]] = doc(
        {}, "Only the rows with these values are read, as in `{type: critical}`."
    )
    recode: dict[Column, dict[Level, Level]] = doc(
        {}, "A column's values get these new names, as in `{condition: {a: ambiguous}}`."
    )
    item: Listed[Column] | None = doc(
        None, "These columns together identify an item, if no single column does."
    )
    condition: Listed[Column] | None = doc(
        None, "These columns together name a condition. Their values are joined with `_`."
    )

    def arrangement(self) -> Arrangement:
        """Return the steps that reshape the table, sorted so that the keys' order is not hashed."""
        recodings = [
            (column, old, new)
            for column, new_names in self.recode.items()
            for old, new in new_names.items()
        ]
        return Arrangement(
            rename=tuple(sorted(self.rename.items())),
            missing=tuple(sorted(self.missing or ())),
            where=tuple((column, tuple(kept)) for column, kept in sorted(self.where.items())),
            recode=tuple(sorted(recodings)),
            item=tuple(self.item or ()),
            condition=tuple(self.condition or ()),
        )


class Source(Section):
    """A source is where a text's sentences come from. A plain string stands for `path`."""

    path: str = doc(
        ...,
        "The sentences are in this file, folder, archive or pattern of files, relative to the "
        "study file, or in the source with this name in simreader's registry.",
    )
    format: Annotated[CorpusFormatName, CaseInsensitive] = doc(
        "auto",
        "The files are read in this [format](corpus-formats.md). With `auto`, "
        "simreader tells it from the files.",
    )
    encoding: Encoding = doc("utf-8", _ABOUT_ENCODING)


class Text(Section):
    """A text is a set of sentences in one language, from which corpora are mixed.

    It is split 80:10:10 into parts for training, validation and test.
    """

    language: Language = doc(
        ..., "The text is in the language with this code, such as `en` or `nl`."
    )
    sources: Listed[Annotated[Source, expand("path")]] = doc(
        ..., "The sentences come from these files or registered sources."
    )
    sentences: Count | None = doc(
        None, "This many distinct sentences are taken, before the split. By default, all are."
    )
    take: Annotated[Literal["sample", "first"], CaseInsensitive] = doc(
        "sample",
        "With `sample`, the `sentences` are those of a random sample of articles from all sources. "
        "With `first`, they are the first ones, which spares reading all of a very large source.",
    )
    vocabulary: Count = doc(
        50000,
        "Models know this many of the text's most frequent words, and read any other word as the "
        "unknown word `<unk>`.",
    )
    min_count: Count = doc(
        2,
        "Words that occur less often than this in the training part stay unknown, so that models "
        "[learn to expect unknown words](corpora.md#unknown-words).",
    )
    subwords: bool = doc(
        False,
        "With `true`, words are cut into pieces, and `vocabulary` counts the pieces. This suits "
        "languages with very many word forms.",
    )
    extra_words: list[str] = doc(
        [], "These words are in the vocabulary whatever their frequency, as your items may need."
    )
    lowercase: bool = doc(
        False, "With `true`, the text is put in lower case, and so is all that its models read."
    )
    max_sentence_tokens: Count = doc(
        200, "Sentences with more words and punctuation marks than this are left out."
    )
    min_article_words: int = doc(0, "Articles with fewer words than this are left out.", ge=0)
    seed: Seed = doc(1, "This seed decides the random sample of sentences, and their split.")


class Corpus(Section):
    """A corpus is the mixture of texts that a model is trained on: its language experience."""

    mix: dict[str, Positive] = doc(
        ...,
        "The corpus has these shares of the study's `texts`, as in `{nl: 0.75, en: 0.25}`. The "
        "shares are scaled to sum to 1.",
        min_length=1,
    )
    order: Listed[str] | None = doc(
        None,
        "In every epoch, or pass over the corpus, the texts are presented in this order. By "
        "default, their sentences are shuffled together.",
    )
    batches: Annotated[Literal["in_turn", "joined", "overlapping"], CaseInsensitive] = doc(
        "in_turn",
        "This says how texts with an `order` are cut into training batches. With `in_turn`, each "
        "text has batches of its own. With `joined`, the texts are joined and the whole is cut "
        "into columns, which puts all of them into every batch. With `overlapping`, half of each "
        "text is kept back and shuffled into the next.",
    )
    shares: Annotated[Literal["sentences", "tokens", "words"], CaseInsensitive] = doc(
        "sentences",
        "The shares and the `size` are counted in this unit. `words` differ from `tokens` only "
        "where words are cut into subwords.",
    )
    entries: Annotated[Literal["shared", "separate"], CaseInsensitive] = doc(
        "shared",
        "With `shared`, a spelling that two languages have is one entry in the vocabulary. With "
        "`separate`, it has an entry in each, and the items of an experiment need a `language`.",
    )
    fraction: Positive | None = doc(
        None,
        "The corpus's size is this fraction of its smallest text's training part. By default, it "
        "is [as large as the corpora that it is compared with](corpora.md#equal-exposure).",
    )
    size: Count | None = doc(
        None, "The corpus has this size, in the unit of `shares`. Give either this or `fraction`."
    )
    augment: float = doc(
        0.0,
        "This many [augmented](corpora.md#augmentation) tokens are added for each real one. Choi "
        "and Park's ratio is 0.65.",
        ge=0,
        le=10,
    )
    seed: Seed = doc(1, "This seed decides which sentences are taken, and their order.")
    resample: bool = doc(
        True,
        "Each seed of a model reads [its own sample and order](training.md#what-a-seed-decides) of "
        "the sentences. With `false`, all seeds read the same.",
    )

    @model_validator(mode="after")
    def _check_that_keys_agree(self) -> Self:
        if self.order is not None and set(self.order) != set(self.mix):
            raise problem("order", f"must list the texts of `mix`: {', '.join(self.mix)}")
        if self.order is None and self.batches != "in_turn":
            raise problem("batches", f"`{self.batches}` needs an `order`")
        if self.size and self.fraction not in (None, 1):
            raise problem("size", "give either this or `fraction`")
        return self

    @property
    def is_ordered(self) -> bool:
        """Say whether the corpus has several texts that are presented one after the other."""
        return self.order is not None and len(self.order) > 1


class RateSearch(Section):
    """A search trains one trial model at each of several learning rates.

    All models of the architecture then use the rate that gave the best validation perplexity.
    """

    corpus: str = doc(..., "The trial models are trained on this one of the study's `corpora`.")
    size: Count = doc(..., "The trial models have this many units in each layer.")
    rates: Listed[Positive] | None = doc(
        None, f"These learning rates are tried. {_describe_default_searches()}"
    )
    epochs: Count | None = doc(
        None, "The trial models train for this many epochs. The default is the architecture's."
    )
    seed: Seed = doc(1, "The trial models have this seed.")


class Architecture(Section):
    """An architecture is a type of network, together with how it is trained.

    The defaults are those of Roslund and Matusevych (2022).
    """

    type: Annotated[Literal[*TRAINABLE], CaseInsensitive] = doc(  # type: ignore[valid-type]
        ..., "The network is of this type. `srn` is a simple recurrent (Elman) network."
    )
    layers: Count | None = doc(
        None,
        "The network has this many hidden layers. "
        f"The default is {_describe_network_defaults('layers')}.",
    )
    bptt: Count | None = doc(
        None,
        "Training looks back over a window of this many tokens (backpropagation through time), "
        "which is also all that a Transformer sees. "
        f"The default is {_describe_network_defaults('bptt')}.",
    )
    optimiser: Annotated[Literal[*OPTIMISERS], CaseInsensitive] = doc(  # type: ignore[valid-type]
        "sgd", "This [method of training](training.md#optimisers) updates the weights."
    )
    learning_rate: Positive | None = doc(
        None,
        f"This scales how far each step moves the weights. {_describe_default_learning_rates()}",
    )
    rate_search: RateSearch | None = doc(
        None, "This search picks the learning rate. Give either this or `learning_rate`."
    )
    tied: bool = doc(
        False, "With `true`, the word embeddings and the output layer share one matrix of weights."
    )
    batch_size: Count = doc(64, "Each step of training reads this many stretches of text at once.")
    dropout: float = doc(
        0.2,
        "In training, this share of the units is switched off at random, in the embeddings and "
        "after each layer.",
        ge=0,
        lt=1,
    )
    epochs: Count = doc(10, "Training makes this many passes over the corpus.")
    clip: Positive = doc(0.25, "A gradient with a larger norm than this is scaled down to it.")
    patience: Count = doc(
        3,
        "With `sgd`, the learning rate falls after this many epochs without a better validation "
        "perplexity.",
    )
    decay: float = doc(4.0, "When the learning rate falls, it is divided by this.", ge=1)
    keep: Annotated[Literal["best", "last"], CaseInsensitive] | None = doc(
        None,
        "The model keeps the weights with the `best` validation perplexity, or those of the `last` "
        "epoch. The default is the best, but the last on a corpus with an `order`.",
    )

    @model_validator(mode="after")
    def _check_that_keys_agree(self) -> Self:
        for key in _all_options():
            is_given = getattr(self, key, None) is not None
            if is_given and key not in self._options():
                raise problem(key, f"neither {self.type} nor {self.optimiser} has this setting")
        if not OPTIMISERS[self.optimiser].follows_plateaus:
            for key in ("patience", "decay"):
                if getattr(self, key) != Architecture.model_fields[key].default:
                    raise problem(key, f"{self.optimiser} has a schedule of its own")
        if self.rate_search and self.learning_rate is not None:
            raise problem("rate_search", "give either this or `learning_rate`")
        return self

    def _options(self) -> dict[str, Option]:
        """Return the further keys that this type of network and this optimiser have."""
        return TRAINABLE[self.type].options | OPTIMISERS[self.optimiser].options

    def setting(self, key: str) -> Any:
        """Return the value of a key whose default may depend on the type and the optimiser.

        The value is None if the key applies to neither.
        """
        given = getattr(self, key, None)
        if given is not None:
            return given
        if key in self._options():
            return self._options()[key].default
        optimiser = OPTIMISERS[self.optimiser]
        if key == "learning_rate" and optimiser.learning_rate:
            return optimiser.learning_rate
        return TRAINABLE[self.type].defaults.get(key)

    def kept_weights(self, corpus: Corpus) -> str:
        """Return which weights are kept after training on this corpus.

        With an `order`, validation comes right after the last text, so the best epoch is the one
        that happened to forget least, and seeds would be compared at unequal exposure.
        """
        if self.keep:
            return self.keep
        return "last" if corpus.is_ordered else "best"

    @property
    def rates(self) -> list[float]:
        """Return the learning rates to try, which by default are the optimiser's."""
        if self.rate_search and self.rate_search.rates:
            return self.rate_search.rates
        return list(OPTIMISERS[self.optimiser].rates)


class Compute(Section):
    """`compute` says how jobs use the machine. No model is trained again when it changes."""

    device: Annotated[Literal["auto", "cpu", "cuda"], CaseInsensitive] = doc(
        "auto",
        "Models run on the processor (`cpu`) or on an NVIDIA GPU (`cuda`). `auto` takes a GPU "
        "where there is one.",
    )
    threads: Count | None = doc(
        None,
        "Each model uses this many threads. By default, the cores are shared out among the models.",
    )
    checkpoint_minutes: Positive = doc(
        10.0,
        "Training saves its state at this interval, and an interrupted run goes on from there.",
    )
    models_per_gpu: Count = doc(1, "Outside a cluster, this many jobs share one GPU at a time.")
    models_per_job: Count = doc(
        1,
        "This many models of one shape, up to size 256, "
        "[train together](../how-to/clusters.md#packs) in one process.",
    )
    cuda_graphs: bool | None = doc(
        None,
        "With `true`, a GPU records one step of training and replays it, which saves time on "
        f"small models. {_CHOSEN_ON_GPU}",
    )
    mixed_precision: bool | None = doc(
        None,
        "With `true`, training uses 16-bit numbers (bfloat16), which is faster, and with `false` "
        "it uses 32 bits. By default, it [uses bfloat16](training.md#precision) where the card "
        "or the processor has instructions for it. Scoring always uses 32 bits.",
    )
    fused_loss: bool | None = doc(
        None,
        f"With `true`, a GPU that trains in bfloat16 compiles the loss for speed. {_CHOSEN_ON_GPU}",
    )


class Study(Section):
    """A study names its texts, corpora, architectures, models and experiments."""

    name: Name = doc(..., "The study's report, figures and tables go to `results/<name>/`.")
    include: Listed[str] | None = doc(
        None,
        "The texts, corpora, architectures, models, experiments, plugins and claims of these other "
        "study files become part of this one. They must be in the same folder.",
    )
    texts: dict[str, Text] = doc({}, "Each text gets a name of yours, by which corpora mix it.")
    corpora: dict[str, Corpus] = doc(
        {}, "Each corpus gets a name of yours, by which models are trained on it."
    )
    architectures: dict[str, Architecture] = doc(
        {}, "Each architecture gets a name of yours, by which models use it."
    )
    models: dict[str, Group] = doc(
        {},
        "Each group of models gets a name of yours, by which experiments test it. A group's keys "
        "tell which kind it is. A study of people alone needs none.",
    )
    experiments: dict[Name, Any] = doc(
        {}, "Each experiment gets a name of yours, with which its figures and tables are named."
    )
    scorecard: Listed[Annotated[Table, expand("path")]] | None = doc(
        None,
        "The results are judged against these tables of "
        "[published claims](scorecard.md#a-file-of-claims), such as `roslund-2022` and "
        "`choi-2022`.",
    )
    figures: Figures = doc(Figures(), "These settings change how all of the study's figures look.")
    compute: Compute = doc(Compute(), "These settings say how jobs use processors and GPUs.")
    plugins: dict[Name, str] = doc(
        {},
        "Each name here becomes [a `type` of experiment of your own](../how-to/extending.md), "
        "whose code is in the folder that you give.",
    )
    custom_rules: Listed[str] | None = doc(
        None, "These files hold [Snakemake rules of your own](../how-to/extending.md)."
    )
    custom_targets: Listed[str] | None = doc(
        None, "Every run also makes these outputs of your rules. Spell them as the rules do."
    )

    @model_validator(mode="after")
    def _check_that_there_is_work(self) -> Self:
        if not (self.models or self.experiments):
            raise problem("models", "a study needs these, or an experiment on people alone")
        return self


def study_schema(experiments: Mapping[str, type[Section]]) -> type[Study]:
    """Return the whole schema, with these kinds of experiment under the `type` of each.

    Its architectures also have the keys that only some optimisers or networks take.
    """
    any_experiment: Any = _any_experiment(experiments)
    option_keys = {key: _option_key(option) for key, option in _all_options().items()}
    architecture: Any = _extended(Architecture, **option_keys)
    return _extended(
        Study,
        experiments=(dict[Name, any_experiment], Study.model_fields["experiments"]),
        architectures=(dict[str, architecture], Study.model_fields["architectures"]),
    )


def _extended[S: Section](section: type[S], **keys: Any) -> type[S]:
    """Return a section with further or changed keys, each given as its type and its field."""
    return create_model(section.__name__, __base__=section, __doc__=section.__doc__, **keys)


def _option_key(option: Option) -> tuple[Any, Any]:
    about = f"{option.about} The default is {option.default:g}."
    return type(option.default) | None, doc(None, about, ge=option.least, lt=option.below)


def _any_experiment(experiments: Mapping[str, type[Section]]) -> Any:
    """Return the union of these sections, in which an experiment's `type` picks one."""
    type_key = doc(..., "The experiment is of this kind.")
    sections = [
        _extended(section, type=(Literal[name], type_key)) for name, section in experiments.items()
    ]
    union = reduce(or_, sections)
    return Annotated[union, Field(discriminator="type"), BeforeValidator(_lower_case_type)]


def _lower_case_type(content: Any) -> Any:
    """Let `type` be written in any case. pydantic allows no validator on that key itself."""
    if isinstance(content, dict) and isinstance(content.get("type"), str):
        return content | {"type": content["type"].lower()}
    return content
