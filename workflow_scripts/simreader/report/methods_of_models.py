"""Writes the sentences of the methods on a study's texts, corpora, training and groups of models.

Wherever a function takes `models`, that is the study's table of its models.
"""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from simreader.config.model_groups import (
    AdaptedModels,
    ExportedModel,
    Group,
    ImportedModel,
    LossyContextModels,
    NgramModels,
    PretrainedModel,
    StoredModel,
    TrainedModels,
)
from simreader.config.schema import Architecture, Corpus, Study, Text
from simreader.core import Frozen
from simreader.core.prose import counted, listed
from simreader.figures.units import spell_architectures
from simreader.planning.exposure import limiting_texts
from simreader.training.optimisers import OPTIMISERS

_SPLIT = "Duplicates were removed before an 80:10:10 split for training, validation and test."
_ORDERED_PRESENTATIONS = {
    "in_turn": "presented one after the other in every epoch",
    "joined": "joined in that order and cut into columns, so that every batch holds all",
    "overlapping": "in that order, with half of each shuffled into the next",
}


class _Description(Frozen):
    """A description of a text or an architecture keeps apart what others are likely to share."""

    sentence: str
    predicate: str  # which can follow "It" or "Each"


def quoted_list(names: Iterable[str], last: str = "and") -> str:
    """Join the names that a study gave to things, each in quotation marks."""
    return listed([f"“{name}”" for name in names], last)


def describe_texts(study: Study) -> list[str]:
    """Return the sentences on the texts that the study's models were trained on."""
    names: list[str] = []
    for corpus in _corpora_in_use(study):
        names += study.corpora[corpus].mix
    if not names:
        return []
    descriptions = [_describe_text(name, study.texts[name]) for name in dict.fromkeys(names)]
    return [*_as_sentences(descriptions), _SPLIT]


def describe_corpora(study: Study) -> list[str]:
    """Return a sentence on each corpus that a model was trained on."""
    limits = limiting_texts(study)
    return [
        _describe_corpus(name, study.corpora[name], limits[name]) for name in _corpora_in_use(study)
    ]


def describe_training(study: Study, models: pd.DataFrame) -> list[str]:
    """Return the sentences on the architectures that the study trains, if it trains any."""
    groups = [group for group in study.models.values() if isinstance(group, TrainedModels)]
    if not groups:
        return []
    architectures = {}
    for group in groups:
        for name in group.architecture:
            # A type of network with its default settings needs no entry in the study.
            declared = study.architectures.get(name)
            architectures[name] = declared or Architecture.model_validate({"type": name})
    descriptions = [
        _describe_architecture(name, architecture, models)
        for name, architecture in architectures.items()
    ]
    return [*_as_sentences(descriptions), _describe_kept_weights(study, groups, architectures)]


def describe_groups(study: Study, models: pd.DataFrame) -> list[str]:
    """Return a description of each group of models, and a warning if any has no trained <unk>."""
    sentences = [
        _describe_group(name, group, models[models["group"] == name])
        for name, group in study.models.items()
    ]
    without_unknown_words = models.loc[models["train_unknown"] == 0, "corpus"].unique()
    if len(without_unknown_words):
        sentences.append(
            f"Training on {quoted_list(without_unknown_words)} met no unknown word, so those "
            "models' surprisal for one is arbitrary."
        )
    return sentences


def _corpora_in_use(study: Study) -> list[str]:
    names: list[str] = []
    for group in study.models.values():
        if isinstance(group, TrainedModels | NgramModels):
            names += group.corpus
    return list(dict.fromkeys(names))


def _as_sentences(descriptions: Sequence[_Description]) -> list[str]:
    """Return descriptions as sentences. A predicate that all of them share is said only once."""
    predicates = {description.predicate for description in descriptions}
    if len(descriptions) > 1 and len(predicates) == 1:
        sentences = [description.sentence for description in descriptions]
        return [*sentences, f"Each {predicates.pop()}."]
    return [f"{description.sentence} It {description.predicate}." for description in descriptions]


def _describe_text(name: str, text: Text) -> _Description:
    amount = "all"
    if text.sentences:
        selection = "a random sample of" if text.take == "sample" else "the first"
        amount = f"{selection} {text.sentences:,} sentences"
    sources = listed(source.path for source in text.sources)

    casing = "was lower-cased" if text.lowercase else "kept its case"
    units = "subwords" if text.subwords else "most frequent words"
    vocabulary = f"up to its {text.vocabulary:,} {units}"
    if text.extra_words:
        vocabulary += f" and {len(text.extra_words):,} more"
    if text.min_count > 1:
        vocabulary += f", with words seen under {text.min_count} times left out to train <unk>"
    return _Description(
        sentence=f"The text “{name}” ({text.language}) is {amount} of {sources}.",
        predicate=f"{casing}, and gave a vocabulary of {vocabulary}",
    )


def _describe_corpus(name: str, corpus: Corpus, limiting: list[str]) -> str:
    clauses = _describe_mix(corpus)
    if limiting:
        clauses.append(f"no larger than {quoted_list(limiting, 'or')}")
    if corpus.fraction not in (None, 1):
        clauses.append(f"at {corpus.fraction:g} times the usual size")
    if corpus.size:
        clauses.append(f"with {corpus.size:,} {corpus.shares} in all")
    if corpus.augment:
        clauses.append(f"with {corpus.augment:g} augmented tokens for each real one")
    if corpus.resample:
        clauses.append("drawn and shuffled anew for each seed")
    return f"The corpus “{name}” is {', '.join(clauses)}."


def _describe_mix(corpus: Corpus) -> list[str]:
    texts = corpus.order or list(corpus.mix)
    if len(texts) == 1:
        return [f"“{texts[0]}” alone"]
    total = sum(corpus.mix.values())
    shares = listed(f"{corpus.mix[text] / total:.0%} “{text}”" for text in texts)
    presentation = _ORDERED_PRESENTATIONS[corpus.batches] if corpus.order else "shuffled together"
    clauses = [f"{shares} by {corpus.shares}", presentation]
    if corpus.entries == "separate":
        clauses.append("with no vocabulary entry shared between languages")
    return clauses


def _describe_architecture(
    name: str, architecture: Architecture, models: pd.DataFrame
) -> _Description:
    network = spell_architectures(architecture.type)
    if name != architecture.type:
        network += f" “{name}”"
    shape = counted(architecture.setting("layers"), "layer")
    if heads := architecture.setting("heads"):
        shape += f" and {counted(heads, 'head')}"
    if architecture.tied:
        shape += " and tied weights"
    batches = f"{architecture.batch_size} × {architecture.setting('bptt')} tokens"

    # The table has the rates that were used, which a search may have picked.
    rates_used = models.loc[models["architecture"] == name, "learning_rate"].dropna().unique()
    rate = listed(map(float, rates_used), "or")
    if architecture.rate_search:
        rate += f" (the best of {listed(architecture.rates)})"

    optimiser = OPTIMISERS[architecture.optimiser]
    options = {key: architecture.setting(key) for key in [*optimiser.options, "decay"]}
    method = optimiser.sentence.format(**options, patience=counted(architecture.patience, "epoch"))
    return _Description(
        sentence=f"The {network} had {shape}, batches of {batches} and a learning rate of {rate}.",
        predicate=(
            f"ran for {counted(architecture.epochs, 'epoch')} with dropout "
            f"{architecture.dropout:g} and gradients clipped at {architecture.clip:g}, by {method}"
        ),
    )


def _describe_kept_weights(
    study: Study, groups: Sequence[TrainedModels], architectures: Mapping[str, Architecture]
) -> str:
    kept_weights = {}
    for group in groups:
        for name in group.architecture:
            for corpus in group.corpus:
                weights = architectures[name].kept_weights(study.corpora[corpus])
                kept_weights[f"“{spell_architectures(name)}” on “{corpus}”"] = weights
    keep_last = [networks for networks, weights in kept_weights.items() if weights == "last"]
    if len(keep_last) == len(kept_weights):
        return "The weights of the last epoch were kept."
    exceptions = f", but for {listed(keep_last)} those of the last epoch" if keep_last else ""
    return f"The weights with the best validation perplexity were kept{exceptions}."


def _describe_group(name: str, group: Group, rows: pd.DataFrame) -> str:
    """Describe a group of models, from its settings and from its rows in the table of models."""
    match group:
        case TrainedModels():
            return _describe_trained_models(name, group, rows)
        case LossyContextModels():
            return _describe_lossy_context(name, group)
        case AdaptedModels():
            return _describe_adapted_models(name, group)
        case PretrainedModel():
            return _describe_pretrained_model(name, group, rows.iloc[0].dropna())
        case ImportedModel():
            sentence = f"“{name}” was imported from {group.weights}"
            if group.validation:
                sentence += f", and validated on a tenth of the text “{group.validation}”"
            return f"{sentence}."
        case ExportedModel():
            model = rows.iloc[0]
            architecture = spell_architectures(model["architecture"])
            about = f"{architecture}, size {model['size']}, seed {model['seed']}"
            return f"“{name}” is the exported model {group.archive} ({about})."
        case NgramModels():
            return (
                f"“{name}” has n-gram models of order {listed(group.ngram)}, with interpolated "
                f"modified Kneser-Ney smoothing, of {quoted_list(group.corpus)}."
            )
        case StoredModel():
            return f"“{name}” is the stored model {group.folder}."


def _describe_trained_models(name: str, group: TrainedModels, rows: pd.DataFrame) -> str:
    networks = listed(spell_architectures(architecture) for architecture in group.architecture)
    training = f"trained on {quoted_list(group.corpus)}"
    if group.after:
        training += f" after “{group.after}”"
    description = (
        f"“{name}” is {counted(len(rows), 'model')}: {networks} of size {listed(group.size)}, "
        f"{training} with {counted(len(group.seed), 'seed')}."
    )
    if diverged := int((rows["status"] == "diverged").sum()):
        description += f" Of these, {diverged} diverged and took no part."
    return description


def _describe_lossy_context(name: str, group: LossyContextModels) -> str:
    losses = []
    if group.memory:
        losses.append(f"cut to the last {listed(group.memory, 'or')} words")
    if group.decay:
        losses.append(
            f"thinned by deleting each word with a chance of {listed(group.decay, 'or')} "
            f"for each later word, averaging over up to {group.samples} outcomes"
        )
    return f"“{name}” is “{group.like}” with its context {listed(losses)}."


def _describe_adapted_models(name: str, group: AdaptedModels) -> str:
    carried = ", never clearing the gradients" if group.carry_gradients else ""
    return (
        f"“{name}” is “{group.like}” after one step of gradient descent on each sentence of "
        f"{group.adapt}, at a rate of {listed(group.rate, 'or')}{carried}."
    )


def _describe_pretrained_model(name: str, group: PretrainedModel, model: pd.Series) -> str:
    revision = f"revision {group.revision[-1]}"
    if "commit" in model:
        revision += f", commit {model['commit']}"
    description = f"“{name}” is {group.huggingface} ({revision})"
    if group.masked:
        description += (
            ", a masked model that sees both sides of a word. It gave pseudo-surprisal: each token "
            "was masked in turn, with the later pieces of its word (Kauf and Ivanova, 2023)"
        )
    elif group.space_correction:
        source = "Pimentel and Meister, 2024"
        if group.space_correction == "minicons":
            source = "as in minicons"
        description += f", with each word's end counted with that word ({source})"
    sentences = [f"{description}."]
    if "start_token" in model:
        sentences.append(f"Each text followed its token {model['start_token']}.")
    if "window" in model:
        sentences.append(f"It read up to {int(model['window']):,} tokens at once.")
    if len(group.revision) > 1:
        sentences.append(f"Its snapshots were the revisions {listed(group.revision)}.")
    return " ".join(sentences)
