"""The kinds of group under a study's `models`. A group's keys tell which kind it is."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Count,
    Language,
    Listed,
    Positive,
    Section,
    Seed,
    doc,
    problem,
)

# A step of Pythia's training has 1,024 texts of 2,048 tokens.
_PYTHIA = "eleutherai/pythia-"
_TOKENS_IN_A_STEP_OF_PYTHIA = 1024 * 2048


class TrainedModels(Section):
    """simreader trains one network for each combination of corpus, architecture, size and seed.

    Tables and figures keep the order in which you list them.
    """

    corpus: Listed[str] = doc(..., "The networks are trained on these of the study's `corpora`.")
    architecture: Listed[str] = doc(
        ...,
        "The networks have these of the study's `architectures`. A type of network such as `lstm` "
        "needs no entry there if its default settings will do.",
    )
    size: Listed[Count] = doc(
        ..., "A network's word embeddings and each of its hidden layers have this many units."
    )
    seed: Listed[Seed] = doc(
        [1, 2, 3],
        "Each [seed](training.md#what-a-seed-decides) gives one more simulated participant, with "
        "its own first weights and its own sample of the text.",
    )
    after: str | None = doc(
        None,
        "The networks go on from this other group's, as when a second language is learnt after the "
        "first. Each starts from the model with its architecture, size and seed, or from that "
        "group's only model.",
    )
    snapshots: int = doc(
        0,
        "The weights are also kept at this many even steps of each epoch, and after each text of "
        "an `order`, so that an effect can be followed through learning. Models with snapshots "
        "are trained and stored apart from those without.",
        ge=0,
        le=100,
    )


class ImportedModel(Section):
    """An imported model is one network that another tool has trained."""

    weights: str = doc(
        ...,
        "This file has the network's weights, as a PyTorch state dict, a whole pickled module, or "
        "safetensors.",
    )
    vocabulary: str = doc(
        ..., "This file has the network's words, one to a line, in the order of the weights' rows."
    )
    lowercase: bool = doc(False, "Set this to `true` if it was trained on lower-cased text.")
    nonlinearity: Annotated[Literal["tanh", "relu"], CaseInsensitive] | None = doc(
        None,
        "A simple recurrent (Elman) network has this activation function, which its state dict "
        "does not record. The default is `tanh`.",
    )
    validation: str | None = doc(
        None,
        "Its perplexity is measured on the validation part of this one of the study's `texts`. "
        "The model should not have been trained on that text.",
    )


class StoredModel(Section):
    """A stored model is one that simreader has trained or imported earlier."""

    folder: str = doc(..., "The model is copied from this folder, which has its `model.json`.")


class ExportedModel(Section):
    """An exported model is one that `simreader export` has written to a zip file."""

    archive: str = doc(
        ...,
        "The zip file is at this path or URL. A URL is fetched once, when the study is first "
        "checked or run.",
    )
    sha256: Annotated[str, CaseInsensitive, Field(pattern="^[0-9a-f]{64}$")] | None = doc(
        None, "The file must have this checksum, which `export` printed. A URL needs one."
    )

    @property
    def is_remote(self) -> bool:
        """Say whether `archive` is a URL, and not a path."""
        return self.archive.lower().startswith(("http://", "https://"))

    @model_validator(mode="after")
    def _require_checksum_of_url(self) -> Self:
        if self.is_remote and not self.sha256:
            raise problem("archive", "a URL needs its `sha256`, so that the model cannot change")
        return self


class NgramModels(Section):
    """simreader counts one [n-gram model](training.md#n-gram-models) for each combination."""

    ngram: Listed[Annotated[int, Field(ge=1, le=9)]] = doc(
        ..., "The models have these orders. One of order 5 predicts a word from the four before it."
    )
    corpus: Listed[str] = doc(..., "The models are counted on these of the study's `corpora`.")
    seed: Listed[Seed] = doc(
        [1], "Each model counts the sample of the corpus that a network with this seed reads."
    )


class LossyContextModels(Section):
    """Lossy-context models are another group's models [with less memory](training.md#less-memory).

    There is one version of each model for each combination of `memory` and `decay`.
    """

    like: str = doc(..., "The models come from this other group, and are not trained again.")
    memory: Listed[Count] | None = doc(
        None, "A model sees only this many words before the one that it predicts."
    )
    decay: Listed[Annotated[float, Field(ge=0, lt=1)]] | None = doc(
        None,
        "With each further word that it reads, a model loses each earlier word with this "
        "probability.",
    )
    samples: int = doc(
        16,
        "With `decay`, surprisal is averaged over up to this many of the possible contexts.",
        ge=1,
        le=4096,
    )

    @model_validator(mode="after")
    def _require_some_loss(self) -> Self:
        if self.memory is None and self.decay is None:
            raise problem("like", "it needs `memory` or `decay`")
        return self


class AdaptedModels(Section):
    """Adapted models are another group's models after they have learned from some sentences.

    There is one version of each model for each `rate`. It is then stored like any other model.
    """

    like: str = doc(..., "The models come from this other group, which stays as it is.")
    adapt: str = doc(
        ...,
        "The models [adapt](scoring.md#adaptation) to the sentences in this file, in their order. "
        "It has one sentence on each line, or is a table with a column `sentence`.",
    )
    rate: Listed[Positive] = doc(..., "They take one step on each sentence at this learning rate.")
    carry_gradients: bool = doc(
        False, "With `true`, gradients add up over the sentences, as in neural-complexity 1.x."
    )
    language: Language | None = doc(
        None, "The sentences are in this language. Only models with `entries: separate` need it."
    )


class PretrainedModel(Section):
    """A pretrained model is one model from Hugging Face, such as GPT-2 or BERT."""

    huggingface: str = doc(
        ...,
        "The model has this name on Hugging Face, such as `distilbert/distilgpt2`, or lies in this "
        "folder.",
    )
    revision: Listed[str] = doc(
        ["main"],
        "This branch, tag or commit of the model is fetched. The report names the commit, so that "
        "you can pin it. Several revisions, from the earliest, are the model's snapshots from "
        "training, and the last is the finished model.",
    )
    tokens: list[Annotated[float, Field(ge=0)]] | None = doc(
        None,
        "With several revisions, this lists how many tokens the model had read at each. For "
        "Pythia's revisions, such as `step1000`, simreader knows that.",
    )
    masked: bool = doc(
        False,
        "Set this to `true` for a [masked model](scoring.md#masked-models) such as BERT, which "
        "only contrasts and suites take.",
    )
    start_token: str | None = doc(
        None,
        "The model reads this token before every text. By default, simreader "
        "[finds the model's own](scoring.md#hugging-face-models).",
    )
    space_correction: bool | Literal["minicons"] = doc(
        True,
        "The probability that [a word ends](scoring.md#hugging-face-models) counts towards that "
        "word's surprisal, and not towards the next word's. With `minicons`, it is computed as "
        "that tool does. It does not apply to a masked model.",
    )

    @property
    def tokens_by_revision(self) -> list[int]:
        """Return how many tokens the model had read at each revision, or nothing if unknown."""
        if self.tokens is not None:
            return [round(count) for count in self.tokens]
        are_steps = all(re.fullmatch("step[0-9]+", revision) for revision in self.revision)
        if are_steps and self.huggingface.lower().startswith(_PYTHIA):
            steps = [int(revision.removeprefix("step")) for revision in self.revision]
            return [step * _TOKENS_IN_A_STEP_OF_PYTHIA for step in steps]
        return []

    @model_validator(mode="after")
    def _check_training_curve(self) -> Self:
        if len(self.revision) == 1:
            if self.tokens is not None:
                raise problem("tokens", "it needs several revisions in `revision`")
            return self
        key = "revision" if self.tokens is None else "tokens"
        if len(self.tokens_by_revision) != len(self.revision):
            message = f"{len(self.revision)} revisions need as many numbers in `tokens`"
            raise problem(key, f"{message}, which say how much the model had read at each")
        if any(later <= earlier for earlier, later in pairwise(self.tokens_by_revision)):
            raise problem(key, "list the revisions from the earliest, so that the tokens rise")
        return self

    @model_validator(mode="after")
    def _check_masked(self) -> Self:
        if self.masked and self.start_token:
            raise problem("start_token", "a masked model takes none")
        return self


# pydantic puts a kind's tag among the keys that locate an error, so no tag may be a possible key.
_TAGS = {
    TrainedModels: "trained models",
    ImportedModel: "imported model",
    StoredModel: "stored model",
    ExportedModel: "exported model",
    NgramModels: "n-gram models",
    LossyContextModels: "lossy-context models",
    AdaptedModels: "adapted models",
    PretrainedModel: "pretrained model",
}
# A group is of the first kind whose key it has. With none of these keys, it is trained here.
_KIND_WITH_KEY = {
    "folder": StoredModel,
    "huggingface": PretrainedModel,
    "archive": ExportedModel,
    "weights": ImportedModel,
    "vocabulary": ImportedModel,
    "ngram": NgramModels,
    "adapt": AdaptedModels,
    "like": LossyContextModels,
}


def _tag_of_group(content: Any) -> str:
    """Tell the kind of a group, as it is written in the file or after it has been checked."""
    if isinstance(content, Section):
        return _TAGS[type(content)]
    if isinstance(content, dict):
        for key, kind in _KIND_WITH_KEY.items():
            if key in content:
                return _TAGS[kind]
    return _TAGS[TrainedModels]


Group = Annotated[
    Annotated[TrainedModels, Tag(_TAGS[TrainedModels])]
    | Annotated[ImportedModel, Tag(_TAGS[ImportedModel])]
    | Annotated[StoredModel, Tag(_TAGS[StoredModel])]
    | Annotated[ExportedModel, Tag(_TAGS[ExportedModel])]
    | Annotated[NgramModels, Tag(_TAGS[NgramModels])]
    | Annotated[LossyContextModels, Tag(_TAGS[LossyContextModels])]
    | Annotated[AdaptedModels, Tag(_TAGS[AdaptedModels])]
    | Annotated[PretrainedModel, Tag(_TAGS[PretrainedModel])],
    Discriminator(_tag_of_group),
]
