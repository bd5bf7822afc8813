"""The study file: its keys, defaults and checks, from which its reference page is made."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, create_model, model_validator

from simreader.config import fields
from simreader.config.fields import (
    Column,
    Count,
    Folded,
    Level,
    Listed,
    Name,
    Section,
    Seed,
    doc,
    problem,
)
from simreader.config.figure_settings import Figures
from simreader.config.model_groups import Group
from simreader.core.specs import Arrangement, Option
from simreader.models.architectures import TRAINABLE
from simreader.training.optimisers import OPTIMISERS

_OPTIONS = {k: v for row in (OPTIMISERS | TRAINABLE).values() for k, v in row.options.items()}


def _each(rows: Mapping[str, Any], key: str) -> str:
    values = {name: getattr(row, "defaults", vars(row)).get(key) for name, row in rows.items()}
    return ", ".join(f"{value} for `{name}`" for name, value in values.items() if value)


CorpusFormat = Literal[
    "auto", "text", "wrapped", "articles", "tokenised", "wikitext", "conllu", "wikiextractor",
    "dump", "parquet", "table", "numbered",
]  # fmt: skip


class Table(Section):
    """A CSV, TSV or `.rds` file, or a workbook. A plain string is a registry name or a path."""

    path: str = doc(..., "A name in the registry, or a path relative to the study file.")
    columns: dict[str, str] = doc({}, "Your names for our columns, as in `{item: ItemID}`.")
    sheet: str | None = doc(None, "The sheet of a workbook, if several would do.")
    encoding: fields.Encoding = doc("utf-8", "Such as `windows-1252` or `utf-16`.")
    rename: dict[Column, Column] = doc(
        {}, "New names for your other columns, as in `{condition: construction}`."
    )
    where: dict[Column, Listed[Level]] = doc({}, "Read only the rows with these values.")
    recode: dict[Column, dict[Level, Level]] = doc({}, "New names for the values of a column.")
    item: Listed[Column] | None = doc(None, "Columns that only together identify an item.")

    def arrangement(self) -> Arrangement:
        return Arrangement(
            tuple(sorted(self.rename.items())),
            tuple((column, tuple(values)) for column, values in sorted(self.where.items())),
            tuple(sorted((c, *pair) for c, each in self.recode.items() for pair in each.items())),
            tuple(self.item or ()),
        )


class Source(Section):
    """Where a text comes from. A plain string is a registry name or a path."""

    path: str = doc(
        ...,
        "A name in the registry, or a file, folder, archive or pattern, relative to "
        "the study file.",
    )
    format: Annotated[CorpusFormat, Folded] = doc(
        "auto", "See [corpus formats](../how-to/data.md#corpus-formats)."
    )
    encoding: fields.Encoding = doc("utf-8", "Such as `windows-1252` or `utf-16`.")


class Text(Section):
    """Sentences in one language, split 80:10:10."""

    language: fields.Language = doc(..., "A code such as `en` or `nl`.")
    sources: Listed[Annotated[Source, fields.expand("path")]] = doc(
        ..., "Where the sentences come from."
    )
    sentences: Count | None = doc(
        None, "Distinct sentences to take, before the split. By default, all."
    )
    take: Annotated[Literal["sample", "first"], Folded] = doc(
        "sample",
        "Which `sentences`: those of a random sample of articles from all sources, or the first "
        "ones, which spares reading the whole of a very large source.",
    )
    vocabulary: Count = doc(50000, "How many of the most frequent words are known.")
    min_count: Count = doc(
        2,
        "Words that the training part has less often are unknown, and so "
        "[train `<unk>`](method.md#unknown-words).",
    )
    subwords: bool = doc(
        False,
        "Make `vocabulary` that many subwords, for languages that words do not suit.",
    )
    extra_words: list[str] = doc([], "Words that are known whatever their frequency.")
    lowercase: bool = doc(False, "Lower-case the text, and later the stimuli.")
    max_sentence_tokens: Count = doc(200, "Longer sentences are left out.")
    min_article_words: int = Field(0, ge=0, description="Shorter articles are left out.")
    seed: Seed = doc(1, "Decides the sample and the split.")


class Corpus(Section):
    """What a model is trained on: a mixture of texts."""

    mix: dict[str, fields.Positive] = Field(
        min_length=1, description="Each text's share. Shares are scaled to sum to 1."
    )
    order: Listed[str] | None = doc(
        None, "Present the texts in this order in every epoch. By default, shuffled."
    )
    batches: Annotated[Literal["in_turn", "joined", "overlapping"], Folded] = doc(
        "in_turn",
        "With `order`: `in_turn` batches each text on its own; `joined` joins them and "
        "cuts the whole into columns, which puts all of them into every batch; `overlapping` "
        "keeps half of each text back, and shuffles it into the next.",
    )
    shares: Annotated[Literal["sentences", "tokens", "words"], Folded] = doc(
        "sentences",
        "What the shares and the size count. `words` are tokens before they are cut into subwords.",
    )
    entries: Annotated[Literal["shared", "separate"], Folded] = doc(
        "shared",
        "Whether a spelling that two languages have is one vocabulary entry, or one "
        "in each. Items for `separate` models need a `language`.",
    )
    fraction: fields.Positive | None = doc(
        None,
        "The corpus's size, as a fraction of its smallest text's training part. By default it is "
        "[as large as the corpora that it is compared with](method.md#equal-exposure).",
    )
    size: Count | None = doc(None, "Its size in `shares`, in the place of `fraction`.")
    augment: float = Field(
        0.0,
        ge=0,
        le=10,
        description="Add this many [augmented](method.md#augmentation) tokens for each real one. "
        "Choi and Park's ratio is 0.65.",
    )
    seed: Seed = doc(1, "Decides which sentences are taken, and their order.")
    resample: bool = doc(
        True,
        "Give each seed of a model [its own sample and order](method.md#what-a-seed-decides) "
        "of the sentences.",
    )

    @model_validator(mode="after")
    def _order_fits_mix(self) -> Self:
        if self.order is not None and set(self.order) != set(self.mix):
            raise problem("order", f"must list the texts of `mix`: {', '.join(self.mix)}")
        if self.order is None and self.batches != "in_turn":
            raise problem("batches", f"`{self.batches}` needs an `order`")
        if self.size and self.fraction not in (None, 1):
            raise problem("size", "give either this or `fraction`")
        return self


class RateSearch(Section):
    """Picks an architecture's learning rate by validation perplexity, on one model."""

    corpus: str = doc(..., "The corpus of the trial models.")
    size: Count = doc(..., "Their size.")
    rates: Listed[fields.Positive] | None = doc(
        None, f"The rates to try. By default {_each(OPTIMISERS, 'rates')}."
    )
    epochs: Count | None = doc(None, "By default, the architecture's own.")
    seed: Seed = doc(1, "Their seed.")


class Architecture(Section):
    """A kind of network and how it is trained. Defaults are Roslund and Matusevych's."""

    type: Annotated[Literal[*TRAINABLE], Folded] = doc(  # type: ignore[valid-type]
        ..., "The kind of network."
    )
    layers: Count | None = doc(None, f"By default {_each(TRAINABLE, 'layers')}.")
    bptt: Count | None = doc(
        None,
        "Tokens in a training window, which is also the Transformer's context. "
        f"By default {_each(TRAINABLE, 'bptt')}.",
    )
    optimiser: Annotated[Literal[*OPTIMISERS], Folded] = doc(  # type: ignore[valid-type]
        "sgd", "See [Training](method.md#training)."
    )
    learning_rate: fields.Positive | None = doc(
        None, f"By default {_each(OPTIMISERS | TRAINABLE, 'learning_rate')}."
    )
    rate_search: RateSearch | None = doc(None, "In place of `learning_rate`.")
    tied: bool = doc(False, "Use one matrix for both the embeddings and the output layer.")
    batch_size: Count = doc(64, "Columns of text in a batch.")
    dropout: float = Field(0.2, ge=0, lt=1, description="On embeddings and after each layer.")
    epochs: Count = doc(10, "Passes over the corpus.")
    clip: fields.Positive = doc(0.25, "The largest gradient norm.")
    patience: Count = doc(3, "Epochs without a better validation perplexity before the rate falls.")
    decay: float = Field(4.0, ge=1, description="What the rate is then divided by.")
    keep: Annotated[Literal["best", "last"], Folded] | None = doc(
        None,
        "Keep the weights with the best validation perplexity, or those of the last epoch. By "
        "default the best, but the last on a corpus with an `order`.",
    )

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        own = TRAINABLE[self.type].options | OPTIMISERS[self.optimiser].options
        for key in (k for k in _OPTIONS if k not in own and getattr(self, k, None) is not None):
            raise problem(key, f"neither {self.type} nor {self.optimiser} has this setting")
        for key in () if OPTIMISERS[self.optimiser].follows_plateaus else ("patience", "decay"):
            if getattr(self, key) != Architecture.model_fields[key].default:
                raise problem(key, f"{self.optimiser} has a schedule of its own")
        if self.rate_search and self.learning_rate is not None:
            raise problem("rate_search", "give either this or `learning_rate`")
        return self

    def setting(self, key: str) -> Any:
        """The value of a key whose default may depend on the type and the optimiser."""
        if (given := getattr(self, key, None)) is not None:
            return given
        row, optimiser = TRAINABLE[self.type], OPTIMISERS[self.optimiser]
        own = (row.options | optimiser.options).get(key)
        return own.default if own else getattr(optimiser, key, None) or row.defaults.get(key)

    def keep_on(self, corpus: Corpus) -> str:
        """Return which weights are kept after training on this corpus.

        With an `order`, validation comes right after the last text, so the best epoch is the one
        that happened to forget least, and seeds would be compared at unequal exposure.
        """
        is_ordered = len(corpus.order or ()) > 1
        return self.keep or ("last" if is_ordered else "best")

    @property
    def rates(self) -> list[float]:
        """Return the learning rates to try, which by default are the optimiser's."""
        given = self.rate_search.rates if self.rate_search else None
        return given or list(OPTIMISERS[self.optimiser].rates)


_CHOSEN = "By default it is [chosen on the card](../how-to/clusters.md#how-the-step-is-chosen)."


class Compute(Section):
    """How jobs run. Changing these retrains nothing."""

    device: Annotated[Literal["auto", "cpu", "cuda"], Folded] = doc(
        "auto", "`auto` takes a GPU where there is one."
    )
    threads: Count | None = doc(
        None, "Threads for each model. By default the cores are shared out."
    )
    checkpoint_minutes: fields.Positive = doc(10.0, "Time between checkpoints.")
    models_per_gpu: Count = doc(1, "Jobs that share a card, outside a cluster.")
    models_per_job: Count = doc(
        1,
        "Models of one shape, up to size 256, that "
        "[train together](../how-to/clusters.md#packs) in one process.",
    )
    cuda_graphs: bool | None = doc(None, f"On a GPU, replay each step as one graph. {_CHOSEN}")
    mixed_precision: bool | None = doc(
        None,
        f"Train in bfloat16. Scoring stays float32. {_CHOSEN} A CPU does so only if you say "
        "`true` and it has the instructions.",
    )
    fused_loss: bool | None = doc(None, f"In bfloat16 on a GPU, compile the loss. {_CHOSEN}")


class Study(Section):
    """The top level."""

    name: Name = doc(..., "Figures and tables go to `results/<name>/`.")
    include: Listed[str] | None = doc(
        None,
        "Other study files in the same folder, whose texts, corpora, architectures, models, "
        "experiments, plugins and claims become part of this one.",
    )
    texts: dict[str, Text] = doc({}, "Texts, by a name of yours.")
    corpora: dict[str, Corpus] = doc({}, "Corpora, by a name of yours.")
    architectures: dict[str, Architecture] = doc({}, "Architectures, by a name of yours.")
    models: dict[str, Group] = Field(min_length=1, description="Groups of models, by name.")
    experiments: dict[Name, Any] = doc(
        {}, "Experiments, by the name that their figures and tables get."
    )
    scorecard: Listed[Annotated[Table, fields.expand("path")]] | None = doc(
        None,
        "Tables of [published claims](scorecard.md#a-file-of-claims) to judge the "
        "results by, such as `roslund-2022` and `choi-2022`.",
    )
    figures: Figures = doc(Figures(), "How all of the study's figures look.")
    compute: Compute = doc(Compute(), "Devices and threads.")
    plugins: dict[Name, str] = doc(
        {}, "[Kinds of experiment of your own](../how-to/extending.md): each `type`'s folder."
    )
    custom_rules: Listed[str] | None = doc(
        None, "Files of [Snakemake rules of your own](../how-to/extending.md)."
    )
    custom_targets: Listed[str] | None = doc(
        None, "Their files, as the rules name them, that the default target makes."
    )


def _fold_type(content: Any) -> Any:
    if isinstance(content, dict) and isinstance(content.get("type"), str):
        return content | {"type": content["type"].lower()}
    return content


def study_schema(experiments: Mapping[str, type[Section]]) -> type[Study]:
    """The whole schema, with these kinds of experiment and the keys that the tables add."""

    def extended(base: type[Section], **keys: Any) -> Any:
        return create_model(base.__name__, __base__=base, __doc__=base.__doc__, **keys)

    def option(each: Option) -> tuple[Any, Any]:
        about = f"{each.about} By default {each.default:g}."
        return type(each.default) | None, doc(None, about, ge=each.least, lt=each.below)

    about = doc(..., "The kind of experiment.")
    kinds = (extended(schema, type=(Literal[name], about)) for name, schema in experiments.items())
    either = reduce(or_, kinds)
    kind: Any = Annotated[either, Field(discriminator="type"), BeforeValidator(_fold_type)]
    network = extended(Architecture, **{key: option(each) for key, each in _OPTIONS.items()})
    types: dict[str, Any] = {"experiments": dict[Name, kind], "architectures": dict[str, network]}  # type: ignore[valid-type]
    return extended(Study, **{key: (each, Study.model_fields[key]) for key, each in types.items()})
