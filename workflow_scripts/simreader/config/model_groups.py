"""The kinds of group under a study's `models`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from simreader.config.fields import Count, Folded, Listed, Section, Seed, doc, problem


class Grid(Section):
    """A group of models: one for each combination. The order given is the order in the results."""

    corpus: Listed[str] = doc(..., "Names from `corpora`.")
    architecture: Listed[str] = doc(
        ..., "Names from `architectures`, or a `type` of theirs for its defaults."
    )
    size: Listed[Count] = doc(..., "Embedding and hidden sizes.")
    seed: Listed[Seed] = doc(
        [1, 2, 3], "Each [seed](method.md#what-a-seed-decides) has its own first weights and text."
    )
    after: str | None = doc(
        None,
        "An earlier stage: a group whose one model, or whose model of the same "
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

    weights: str = doc(..., "A state dict, a whole pickled module, or safetensors.")
    vocabulary: str = doc(..., "One word a line, in the order of the weights' rows.")
    lowercase: bool = doc(False, "Whether it was trained on lower-cased text.")
    nonlinearity: Annotated[Literal["tanh", "relu"], Folded] | None = doc(
        None, "For an Elman network's state dict, which does not say. By default tanh."
    )
    validation: str | None = doc(
        None,
        "One of the study's `texts`, on whose validation part its perplexity is measured. "
        "The model should not have been trained on it.",
    )


class Stored(Section):
    """A group of one model that simreader trained or imported earlier."""

    folder: str = doc(..., "The model's folder.")


class Archived(Section):
    """A group of one model that `simreader export` wrote."""

    archive: str = doc(..., "A path, or a URL, which is fetched when the study is first planned.")
    sha256: Annotated[str, Folded, Field(pattern="^[0-9a-f]{64}$")] | None = doc(
        None, "The checksum that `export` printed. A URL needs it."
    )

    @property
    def is_remote(self) -> bool:
        return self.archive.lower().startswith(("http://", "https://"))

    @model_validator(mode="after")
    def _can_be_verified(self) -> Self:
        if self.is_remote and not self.sha256:
            raise problem("archive", "a URL needs its `sha256`, so that the model cannot change")
        return self


class Ngrams(Section):
    """A group of [n-gram models](method.md#n-gram-models): one for each combination."""

    ngram: Listed[Annotated[int, Field(ge=1, le=9)]] = doc(..., "Their orders, such as 5.")
    corpus: Listed[str] = doc(..., "Names from `corpora`.")
    seed: Listed[Seed] = doc([1], "Which seeds' samples of the corpus are counted.")


class Forgetful(Section):
    """Another group's models [with less memory](method.md#less-memory), in each combination."""

    like: str = doc(..., "That group. Its models are not trained again.")
    memory: Listed[Count] | None = doc(None, "They keep only this many last words.")
    decay: Listed[Annotated[float, Field(ge=0, lt=1)]] | None = doc(
        None, "They lose each word with this chance, with each further word that they read."
    )
    samples: int = doc(16, "How many of the possible losses are averaged.", ge=1, le=4096)

    @model_validator(mode="after")
    def _forgets(self) -> Self:
        if self.memory is None and self.decay is None:
            raise problem("like", "it needs `memory` or `decay`")
        return self


class Pretrained(Section):
    """A group of one causal model from Hugging Face."""

    huggingface: str = doc(..., "Its name, such as `distilbert/distilgpt2`, or a folder.")
    revision: str = doc("main", "A branch, tag or commit. The report gives the commit.")
    start_token: str | None = doc(
        None,
        "The token before every text. By default [it is found](method.md#hugging-face-models).",
    )
    space_correction: bool = doc(
        True,
        "Count the [end of a word](method.md#hugging-face-models) with that word.",
    )


def _kind_of_group(content: Any) -> str:
    if isinstance(content, Section):
        return type(content).__name__
    kinds = {"folder": "Stored", "huggingface": "Pretrained", "archive": "Archived"}
    kinds |= {"weights": "Imported", "vocabulary": "Imported", "ngram": "Ngrams"}
    kinds |= {"like": "Forgetful"}
    return next(
        (kinds[key] for key in kinds if isinstance(content, dict) and key in content), "Grid"
    )


Group = Annotated[
    Annotated[Grid, Tag("Grid")]
    | Annotated[Imported, Tag("Imported")]
    | Annotated[Stored, Tag("Stored")]
    | Annotated[Archived, Tag("Archived")]
    | Annotated[Ngrams, Tag("Ngrams")]
    | Annotated[Forgetful, Tag("Forgetful")]
    | Annotated[Pretrained, Tag("Pretrained")],
    Discriminator(_kind_of_group),
]
