"""The methods section, written from a study's settings and from what its models recorded."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.config import model_groups as groups
from simreader.config import schema
from simreader.core import RESULTS
from simreader.core.prose import counted, listed
from simreader.core.tables import read_table
from simreader.experiments.base.competence.plan import HELD_OUT_SENTENCES
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.rate_choice.schema import AtOneRate
from simreader.experiments.base.schema import LeadIn
from simreader.figures.units import in_print
from simreader.planning.exposure import limiting_texts
from simreader.stats.specs import FAMILIES
from simreader.training.optimisers import OPTIMISERS


def write_methods(
    study: schema.Study, models: pd.DataFrame, kinds: Mapping[str, Kind]
) -> list[tuple[str, str]]:
    """Paragraphs with their headings. `models` is the study's table of them."""
    grids = [group for group in study.models.values() if isinstance(group, groups.TrainedModels)]
    corpora = dict.fromkeys(
        n for each in study.models.values() for n in getattr(each, "corpus", ())
    )
    texts = dict.fromkeys(text for name in corpora for text in study.corpora[name].mix)
    networks = {
        name: study.architectures.get(name) or schema.Architecture.model_validate({"type": name})
        for grid in grids
        for name in grid.architecture
    }
    trained = [_architecture(name, kind, models) for name, kind in networks.items()]
    limits = limiting_texts(study)
    paragraphs = {
        "Texts": _factored([_text(name, study.texts[name]) for name in texts], _SPLIT),
        "Corpora": [_corpus(name, study.corpora[name], limits[name]) for name in corpora],
        "Training": _factored(trained, _kept(study, grids, networks)),
        "Models": [*(_group(*each, models) for each in study.models.items()), *_untrained(models)],
        "Scoring": [_SCORING] if study.experiments else [],
        "Competence": [_COMPETENCE] if grids and study.experiments else [],
    }
    shared = [(heading, " ".join(each)) for heading, each in paragraphs.items() if each]
    for name, each in study.experiments.items():
        sentences = list(_experiment(each, kinds[each.type]))
        if isinstance(each, AtOneRate) and each.chooses_rate:
            sentences += _rates(each, read_table(RESULTS / study.name / f"tables/{name}.rates.tsv"))
        sentences += _choices(each, kinds[each.type], RESULTS / study.name / "tables", name)
        shared.append((each.title or name, " ".join(sentences)))
    return shared


_SPLIT = "Duplicates were removed before an 80:10:10 split for training, validation and test."
_SCORING = (
    "Unless stated, sentences were read one at a time from a zero state, without dropout. "
    "A word's surprisal is the sum over its tokens, in bits. Mixed models were fitted with lme4, "
    "with Satterthwaite's degrees of freedom from lmerTest, or with Wald tests where they were "
    "generalised. Each table gives its formula. Where a default fit or a mean over seeds rests on "
    "the variance between a few seeds, its degrees of freedom are those of Cochran and Cox."
)
_COMPETENCE = (
    f"Each trained network read up to {HELD_OUT_SENTENCES:,} test sentences of each language that "
    "it was tested in. It counts as having learned that language if its perplexity was below that "
    "of a bigram model of its own corpus, on the same tokens."
)


def _factored(descriptions: list[tuple[str, str]], closing: str) -> list[str]:
    """Each description is a sentence and a further predicate. One that all share is said once."""
    if len(descriptions) > 1 and len({more for _, more in descriptions}) == 1:
        return [*(first for first, _ in descriptions), f"Each {descriptions[0][1]}.", closing]
    return [f"{first} It {more}." for first, more in descriptions] + [closing] * bool(descriptions)


def _text(name: str, text: schema.Text) -> tuple[str, str]:
    amount = "all"
    if text.sentences:
        which = "a random sample of" if text.take == "sample" else "the first"
        amount = f"{which} {text.sentences:,} sentences"
    unit = "subwords" if text.subwords else "most frequent words"
    extra = f" and {len(text.extra_words):,} more" if text.extra_words else ""
    if text.min_count > 1:
        extra += f", with words seen under {text.min_count} times left out to train <unk>"
    sources = listed(source.path for source in text.sources)
    return (
        f"The text “{name}” ({text.language}) is {amount} of {sources}.",
        f"{'was lower-cased' if text.lowercase else 'kept its case'}, and gave a vocabulary of up "
        f"to its {text.vocabulary:,} {unit}{extra}",
    )


def _corpus(name: str, corpus: schema.Corpus, limits: list[str]) -> str:
    total, order = sum(corpus.mix.values()), corpus.order or list(corpus.mix)
    clauses = [f"“{order[0]}” alone"]
    if len(order) > 1:
        shares = listed(f"{corpus.mix[text] / total:.0%} “{text}”" for text in order)
        presentation = {
            "in_turn": "presented one after the other in every epoch",
            "joined": "joined in that order and cut into columns, so that every batch holds all",
            "overlapping": "in that order, with half of each shuffled into the next",
        }[corpus.batches]
        clauses = [
            f"{shares} by {corpus.shares}",
            presentation if corpus.order else "shuffled together",
        ]
        if corpus.entries == "separate":
            clauses.append("with no vocabulary entry shared between languages")
    if limits:
        clauses.append(f"no larger than {listed((f'“{text}”' for text in limits), 'or')}")
    if corpus.fraction not in (None, 1):
        clauses.append(f"at {corpus.fraction:g} times the usual size")
    if corpus.size:
        clauses.append(f"with {corpus.size:,} {corpus.shares} in all")
    if corpus.augment:
        clauses.append(f"with {corpus.augment:g} augmented tokens for each real one")
    if corpus.resample:
        clauses.append("drawn and shuffled anew for each seed")
    return f"The corpus “{name}” is {', '.join(clauses)}."


def _kept(
    study: schema.Study,
    grids: list[groups.TrainedModels],
    networks: Mapping[str, schema.Architecture],
) -> str:
    kept = {
        f"“{name}” on “{corpus}”": networks[name].kept_weights(study.corpora[corpus])
        for grid in grids
        for name in grid.architecture
        for corpus in grid.corpus
    }
    last = [cell for cell, weights in kept.items() if weights == "last"]
    if len(last) == len(kept):
        return "The weights of the last epoch were kept."
    others = f", but for {listed(last)} those of the last epoch" if last else ""
    return f"The weights with the best validation perplexity were kept{others}."


def _architecture(name: str, kind: schema.Architecture, models: pd.DataFrame) -> tuple[str, str]:
    rates = models.loc[models["architecture"] == name, "learning_rate"].dropna().unique()
    search = f" (the best of {listed(kind.rates)})" if kind.rate_search else ""
    heads = f" and {counted(kind.setting('heads'), 'head')}" if kind.setting("heads") else ""
    heads += " and tied weights" * kind.tied
    optimiser = OPTIMISERS[kind.optimiser]
    values = {key: kind.setting(key) for key in [*optimiser.options, "decay"]}
    way = optimiser.sentence.format(**values, patience=counted(kind.patience, "epoch"))
    called = "" if name == kind.type else f" “{name}”"
    return (
        f"The {in_print(kind.type)}{called} had {counted(kind.setting('layers'), 'layer')}{heads}, "
        f"batches of {kind.batch_size} × {kind.setting('bptt')} tokens and a learning rate of "
        f"{listed(map(float, rates), 'or')}{search}.",
        f"ran for {counted(kind.epochs, 'epoch')} with dropout {kind.dropout:g} and gradients "
        f"clipped at {kind.clip:g}, by {way}",
    )


def _group(name: str, group: groups.Group, models: pd.DataFrame) -> str:
    match group:
        case groups.ImportedModel():
            validated = f", and validated on a tenth of the text “{group.validation}”"
            return (
                f"“{name}” was imported from {group.weights}{validated * bool(group.validation)}."
            )
        case groups.ExportedModel():
            facts = models[models["group"] == name].iloc[0]
            about = f"{in_print(facts['architecture'])}, size {facts['size']}, seed {facts['seed']}"
            return f"“{name}” is the exported model {group.archive} ({about})."
        case groups.NgramModels():
            return (
                f"“{name}” has n-gram models of order {listed(group.ngram)}, with interpolated "
                f"modified Kneser-Ney smoothing, of {listed(f'“{c}”' for c in group.corpus)}."
            )
        case groups.LossyContextModels():
            ways = [f"cut to the last {listed(group.memory, 'or')} words"] if group.memory else []
            if group.decay:
                ways.append(
                    f"thinned by deleting each word with a chance of {listed(group.decay, 'or')} "
                    f"for each later word, averaging over up to {group.samples} outcomes"
                )
            return f"“{name}” is “{group.like}” with its context {listed(ways)}."
        case groups.StoredModel():
            return f"“{name}” is the stored model {group.folder}."
        case groups.PretrainedModel():
            correction = ", with each word's end counted with that word" * group.space_correction
            facts = models[models["group"] == name].iloc[0].dropna()
            commit = f", commit {facts['commit']}" if "commit" in facts else ""
            start = (
                f" Each text followed its token {facts['start_token']}."
                if "start_token" in facts
                else ""
            )
            source = f"{group.huggingface} (revision {group.revision}{commit})"
            return f"“{name}” is {source}{correction}.{start}"
    rows = models[models["group"] == name]
    diverged = int((rows["status"] == "diverged").sum())
    return (
        f"“{name}” is {counted(len(rows), 'model')}: {listed(map(in_print, group.architecture))} "
        f"of size {listed(group.size)}, trained on {listed(f'“{c}”' for c in group.corpus)}"
        f"{f' after “{group.after}”' if group.after else ''} with "
        f"{counted(len(group.seed), 'seed')}."
        + f" Of these, {diverged} diverged and took no part."
        * bool(diverged)
    )


def _untrained(models: pd.DataFrame) -> Iterator[str]:
    if corpora := [f"“{c}”" for c in models.loc[models["train_unknown"] == 0, "corpus"].unique()]:
        yield (
            f"Training on {listed(corpora)} met no unknown word, so those models' surprisal for "
            "one is arbitrary."
        )


def _rates(experiment: AtOneRate, sweep: pd.DataFrame) -> Iterator[str]:
    for (text, count), rows in sweep.groupby(["text", "sentences"], sort=False):
        chosen = rows[rows["chosen"]].groupby("label", sort=False)["rate"]
        found = (f"{listed(sorted(set(rates)), 'or')} for “{label}”" for label, rates in chosen)
        yield (
            f"Of the rates {listed(sorted(experiment.rate))}, the one with the lowest perplexity "
            f"on {counted(count, 'sentence')} of the validation part of “{text}” was chosen: "
            f"{listed(found)}."
        )
    for warning, rows in sweep.groupby("warning"):
        yield f"For {listed(f'“{label}”' for label in rows['label'].unique())}, {warning}."


def _choices(experiment: Any, kind: Kind, tables: Path, name: str) -> Iterator[str]:
    """Yield what a kind has to say of the choices that its jobs made, if it makes any."""
    methods = pkgutil.resolve_name(f"{kind.package}.methods:")
    if hasattr(methods, "describe_choices"):
        yield from methods.describe_choices(
            experiment, lambda table: read_table(tables / f"{name}.{table}.tsv")
        )


def _lead_in(lead_in: LeadIn) -> str:
    if lead_in.path:
        return f"Before each item, the models read {lead_in.path}."
    read = f"{counted(lead_in.sentences, 'sentence')} of the validation part of “{lead_in.text}”"
    if lead_in.tries > 1:
        read += (
            f". Of {lead_in.tries} such stretches, each model got the one after which it best "
            "predicted other sentences of that text"
        )
    return f"Before each item, the models read {read}."


def _experiment(experiment: Any, kind: Kind) -> Iterator[str]:
    who = f"The models of {listed(f'“{group}”' for group in experiment.models)}"
    yield from pkgutil.resolve_name(f"{kind.package}.methods:describe")(who, experiment)
    if lead_in := experiment.lead_in:
        yield _lead_in(lead_in)
    if experiment.fit.formula:
        yield f"The main fit was {experiment.fit.formula}."
    fit = experiment.fit
    if fit.family or fit.link:
        link = fit.link or FAMILIES[fit.family][0]
        yield f"Its family was {fit.family or 'gaussian'}, with the {link} link."
    for column, coding in fit.coding.items():
        own = not isinstance(coding, str) and listed(f"{k} = {v}" for k, v in coding.items())
        yield f"“{column}” had {f'the contrasts {own}' if own else f'{coding} coding'}."
    for each in fit.contrasts or ():
        within = f" within each {listed(each.by)}" if each.by else ""
        how = f"{each.method}; adjustment: {each.adjust}"
        yield f"Levels of {listed(each.of)} were compared{within} with emmeans ({how})."
    if getattr(experiment, "carry_gradients", False):
        yield "Gradients were never cleared between sentences."
    if isinstance(unknown := getattr(experiment, "unknown", None), str):
        fate = "kept" if unknown == "keep" else "dropped for all models"
        yield f"Items with an unknown word were {fate}."
