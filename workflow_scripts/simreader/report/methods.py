"""Writes the methods section from a study's settings, with a paragraph for each experiment."""

import pkgutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from simreader.config.model_groups import TrainedModels
from simreader.config.schema import Study
from simreader.core import RESULTS, Frozen
from simreader.core.prose import counted, listed
from simreader.core.tables import read_table
from simreader.experiments.base.competence.plan import HELD_OUT_SENTENCES
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.rate_choice.schema import AtOneRate
from simreader.experiments.base.schema import BaseExperiment, Fit, LeadIn
from simreader.report import methods_of_models
from simreader.report.methods_of_models import quoted_list
from simreader.stats.specs import FAMILIES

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


class Paragraph(Frozen):
    """Each paragraph of the methods stands under a run-in heading."""

    heading: str
    sentences: list[str]


def methods_of(study: Study, models: pd.DataFrame, kinds: Mapping[str, Kind]) -> list[Paragraph]:
    """Return the paragraphs of the methods. `models` is the study's table of its models."""
    general = {
        "Texts": methods_of_models.describe_texts(study),
        "Corpora": methods_of_models.describe_corpora(study),
        "Training": methods_of_models.describe_training(study, models),
        "Models": methods_of_models.describe_groups(study, models),
    }
    if study.experiments:
        general["Scoring"] = [_SCORING]
        if any(isinstance(group, TrainedModels) for group in study.models.values()):
            general["Competence"] = [_COMPETENCE]
    paragraphs = [
        Paragraph(heading=heading, sentences=sentences)
        for heading, sentences in general.items()
        if sentences
    ]
    tables = RESULTS / study.name / "tables"
    for name, experiment in study.experiments.items():
        sentences = list(_describe_experiment(name, experiment, kinds[experiment.type], tables))
        paragraphs.append(Paragraph(heading=experiment.title or name, sentences=sentences))
    return paragraphs


def _describe_experiment(
    name: str, experiment: BaseExperiment, kind: Kind, tables: Path
) -> Iterator[str]:
    """Yield what the kind's own `methods.py` says, and what holds for experiments of any kind."""

    def read_experiment_table(suffix: str) -> pd.DataFrame:
        return read_table(tables / f"{name}.{suffix}.tsv")

    methods_of_kind = pkgutil.resolve_name(f"{kind.package}.methods:")
    readers = f"The models of {quoted_list(experiment.models)}"
    yield from methods_of_kind.describe(readers, experiment)
    if experiment.lead_in:
        yield _describe_lead_in(experiment.lead_in)
    yield from _describe_fit(experiment.fit)

    # Only some kinds have these two keys.
    if getattr(experiment, "carry_gradients", False):
        yield "Gradients were never cleared between sentences."
    unknown = getattr(experiment, "unknown", None)
    if isinstance(unknown, str):
        fate = "kept" if unknown == "keep" else "dropped for all models"
        yield f"Items with an unknown word were {fate}."

    if isinstance(experiment, AtOneRate) and experiment.chooses_rate:
        yield from _describe_choice_of_rate(experiment, read_experiment_table("rates"))
    if hasattr(methods_of_kind, "describe_choices"):
        yield from methods_of_kind.describe_choices(experiment, read_experiment_table)


def _describe_lead_in(lead_in: LeadIn) -> str:
    if lead_in.path:
        return f"Before each item, the models read {lead_in.path}."
    description = (
        f"Before each item, the models read {counted(lead_in.sentences, 'sentence')} of the "
        f"validation part of “{lead_in.text}”."
    )
    if lead_in.tries > 1:
        description += (
            f" Of {lead_in.tries} such stretches, each model got the one after which it best "
            "predicted other sentences of that text."
        )
    return description


def _describe_fit(fit: Fit) -> Iterator[str]:
    """Yield a sentence for each way in which the study has changed the main fit."""
    if fit.formula:
        yield f"The main fit was {fit.formula}."
    if fit.family or fit.link:
        family = fit.family or "gaussian"
        link = fit.link or FAMILIES[family][0]
        yield f"Its family was {family}, with the {link} link."
    for column, coding in fit.coding.items():
        if isinstance(coding, str):
            yield f"“{column}” had {coding} coding."
        else:
            definitions = listed(f"{name} = {difference}" for name, difference in coding.items())
            yield f"“{column}” had the contrasts {definitions}."
    for contrasts in fit.contrasts or ():
        within = f" within each {listed(contrasts.by)}" if contrasts.by else ""
        yield (
            f"Levels of {listed(contrasts.of)} were compared{within} with emmeans "
            f"({contrasts.method}; adjustment: {contrasts.adjust})."
        )


def _describe_choice_of_rate(experiment: AtOneRate, rates: pd.DataFrame) -> Iterator[str]:
    for (text, sentence_count), rows in rates.groupby(["text", "sentences"], sort=False):
        choices = [
            f"{listed(sorted(set(chosen['rate'])), 'or')} for “{label}”"
            for label, chosen in rows[rows["chosen"]].groupby("label", sort=False)
        ]
        yield (
            f"Of the rates {listed(sorted(experiment.rate))}, the one with the lowest perplexity "
            f"on {counted(sentence_count, 'sentence')} of the validation part of “{text}” was "
            f"chosen: {listed(choices)}."
        )
    for warning, rows in rates.groupby("warning"):
        yield f"For {quoted_list(rows['label'].unique())}, {warning}."
