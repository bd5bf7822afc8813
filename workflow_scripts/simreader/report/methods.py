"""The methods section, written from a study's settings and from what its models recorded."""

from collections.abc import Iterable, Iterator

import pandas as pd

from simreader.report.style import effect_name, in_print
from simreader.study import experiment_schema as experiments
from simreader.study import schema


def listed(values: Iterable[object], last: str = "and") -> str:
    *first, final = [f"{each:g}" if isinstance(each, float) else str(each) for each in values]
    return f"{', '.join(first)} {last} {final}" if first else final


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def write_methods(study: schema.Study, models: pd.DataFrame) -> list[tuple[str, str]]:
    """Paragraphs with their headings. `models` is the study's table of them."""
    grids = [group for group in study.models.values() if isinstance(group, schema.Grid)]
    corpora = dict.fromkeys(name for grid in grids for name in grid.corpus)
    texts = dict.fromkeys(text for name in corpora for text in study.corpora[name].mix)
    kinds = dict.fromkeys(name for grid in grids for name in grid.architecture)
    paragraphs = {
        "Texts": _factored([_text(name, study.texts[name]) for name in texts], _SPLIT),
        "Corpora": [_corpus(name, study.corpora[name]) for name in corpora],
        "Training": _factored([_architecture(name, study, models) for name in kinds], _SGD),
        "Models": [_group(name, group, models) for name, group in study.models.items()],
        "Scoring": [_SCORING] * bool(study.experiments),
    }
    return [
        *((heading, " ".join(each)) for heading, each in paragraphs.items() if each),
        *(
            (each.title or name, " ".join(_experiment(each)))
            for name, each in study.experiments.items()
        ),
    ]


_SPLIT = "Duplicates were removed before an 80:10:10 split for training, validation and test."
_SGD = "Training was by plain SGD, and the weights with the best validation perplexity were kept."
_SCORING = (
    "Sentences were read one at a time from a zero state, without dropout. A word's surprisal is "
    "the sum over its tokens, in bits. Mixed models were fitted with lme4, with Satterthwaite's "
    "degrees of freedom from lmerTest. Each table gives its formula."
)


def _factored(descriptions: list[tuple[str, str]], closing: str) -> list[str]:
    """Each description is a sentence and a further predicate. One that all share is said once."""
    if len(descriptions) > 1 and len({more for _, more in descriptions}) == 1:
        return [*(first for first, _ in descriptions), f"Each {descriptions[0][1]}.", closing]
    return [f"{first} It {more}." for first, more in descriptions] + [closing] * bool(descriptions)


def _text(name: str, text: schema.Text) -> tuple[str, str]:
    amount = f"up to {text.sentences:,} sentences" if text.sentences else "all"
    unit = "subwords" if text.subwords else "most frequent words"
    extra = f" and {len(text.extra_words):,} more" if text.extra_words else ""
    sources = listed(source.path for source in text.sources)
    return (
        f"The text “{name}” ({text.language}) is {amount} of {sources}.",
        f"{'was lower-cased' if text.lowercase else 'kept its case'}, and gave a vocabulary of up "
        f"to its {text.vocabulary:,} {unit}{extra}",
    )


def _corpus(name: str, corpus: schema.Corpus) -> str:
    total, order = sum(corpus.mix.values()), corpus.order or list(corpus.mix)
    clauses = [f"“{order[0]}” alone"]
    if len(order) > 1:
        shares = listed(f"{corpus.mix[text] / total:.0%} “{text}”" for text in order)
        presentation = {
            "in_turn": "presented one after the other in every epoch",
            "joined": "joined in that order and cut into columns, so that every batch holds all",
        }[corpus.batches]
        clauses = [
            f"{shares} by {corpus.shares}",
            presentation if corpus.order else "shuffled together",
        ]
        if corpus.entries == "separate":
            clauses.append("with no vocabulary entry shared between languages")
    if corpus.fraction != 1:
        clauses.append(f"at {corpus.fraction:g} times the usual size")
    if corpus.augment:
        clauses.append(f"with {corpus.augment:g} augmented tokens for each real one")
    return f"The corpus “{name}” is {', '.join(clauses)}."


def _architecture(name: str, study: schema.Study, models: pd.DataFrame) -> tuple[str, str]:
    kind = study.architectures.get(name) or schema.Architecture.model_validate({"type": name})
    rates = models.loc[models["architecture"] == name, "learning_rate"].dropna().unique()
    search = f" (the best of {listed(kind.rate_search.rates)})" if kind.rate_search else ""
    heads = f" and {counted(kind.setting('heads'), 'head')}" if kind.setting("heads") else ""
    called = "" if name == kind.type else f" “{name}”"
    return (
        f"The {in_print(kind.type)}{called} had {counted(kind.setting('layers'), 'layer')}{heads}, "
        f"batches of {kind.batch_size} × {kind.setting('bptt')} tokens and a learning rate of "
        f"{listed(map(float, rates), 'or')}{search}.",
        f"ran for {counted(kind.epochs, 'epoch')} with dropout {kind.dropout:g} and gradients "
        f"clipped at {kind.clip:g}, and had its rate divided by {kind.decay:g} after "
        f"{counted(kind.patience, 'epoch')} without gain",
    )


def _group(name: str, group: schema.Group, models: pd.DataFrame) -> str:
    match group:
        case schema.Imported():
            return f"“{name}” was imported from {group.weights}."
        case schema.Stored():
            return f"“{name}” is the stored model {group.folder}."
        case schema.Pretrained():
            correction = ", with each word's end counted with that word" * group.space_correction
            return f"“{name}” is {group.huggingface} (revision {group.revision}){correction}."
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


def _experiment(experiment: experiments.BaseExperiment) -> Iterator[str]:
    who = f"The models of {listed(f'“{group}”' for group in experiment.models)}"
    match experiment:
        case experiments.Contrast():
            yield from _contrast(who, experiment)
        case experiments.ReadingTimes():
            yield from _reading_times(who, experiment)
        case experiments.TrialOrder():
            yield (
                f"{who} read lists of {experiment.stimuli.path}, each from their trained weights, "
                f"adapting after every sentence at rate {experiment.rate:g}. The measure is mean "
                f"surprisal over {counted(experiment.region, 'word')} from the disambiguating one "
                "on, less a linear fit on trial number."
            )
        case experiments.Priming():
            yield from _priming(who, experiment)
        case experiments.Suites():
            items = f"the first {experiment.items:,} items" if experiment.items else "all items"
            yield f"{who} were tested on {items} of each suite in {listed(experiment.suites)}."
        case experiments.Separation():
            yield (
                f"{who} that know both languages read up to {experiment.sentences:,} test "
                f"sentences each of {listed(f'“{text}”' for text in experiment.texts)}, and their "
                "last layer's states after each known token were compared."
            )
    if getattr(experiment, "carry_gradients", False):
        yield "Gradients were never cleared between sentences."
    if unknown := getattr(experiment, "unknown", None):
        fate = "kept" if unknown == "keep" else "dropped for all models"
        yield f"Items with an unknown word were {fate}."


def _contrast(who: str, contrast: experiments.Contrast) -> Iterator[str]:
    yield (
        f"{who} read the items of {listed(table.path for table in contrast.stimuli)}. The effect "
        f"is {effect_name(contrast.effect)} in the surprisal of the marked words."
    )
    if contrast.frequency:
        yield "The same difference in log2 training counts was used as a predictor."
    if contrast.snapshots:
        yield "Snapshots from training were scored in the same way."
    if contrast.people:
        tables = listed(table.path for table in contrast.people)
        yield f"The same contrast was fitted to the log reading times of {tables}."


def _reading_times(who: str, experiment: experiments.ReadingTimes) -> Iterator[str]:
    order = "each reader's own order" if experiment.order == "reader" else "each story"
    yield (
        f"{who} read {experiment.text.path}, with fixed weights and adapting at rate "
        f"{experiment.rate:g} through {order}. Their z-scored surprisals predicted the "
        f"{'log ' * experiment.log_times}times of {experiment.times.path} "
        f"(column {experiment.measure}, {experiment.rows} rows)."
    )
    if experiment.text.path == "naturalstories":
        yield f"Times had the alignment of {experiment.alignment}."
    if experiment.spillover:
        yield f"Predictors were added for {counted(experiment.spillover, 'earlier word')}."
    exclude = experiment.exclude
    reasons = {
        "each sentence's first and last word": exclude.edges,
        "words that any model did not know": exclude.unknown,
        "times of 0": exclude.skipped,
        f"times under {exclude.shorter_than or 0:g} ms": exclude.shorter_than,
        f"times over {exclude.longer_than or 0:g} ms": exclude.longer_than,
    }
    if any(reasons.values()):
        yield f"Left out were {listed(reason for reason, used in reasons.items() if used)}."


def _priming(who: str, priming: experiments.Priming) -> Iterator[str]:
    fillers = listed(f"“{text}”" for text in dict.fromkeys(priming.fillers.values()))
    yield (
        f"{who} adapted to {counted(priming.primes, 'prime')} of {priming.stimuli.path} "
        f"({listed(priming.conditions, 'or')}) among {counted(priming.filler_sentences, 'filler')} "
        f"from {fillers}, at the rates {listed(priming.rates)}, and were then frozen and tested. "
        f"This was done for {counted(priming.samples, 'sample')}."
    )
    if priming.targets:
        yield f"They were also tested on {priming.targets.path}."
