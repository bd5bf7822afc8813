"""Writes the methods that all of a study's experiments share, from its settings."""

from collections.abc import Iterator

import pandas as pd

from simreader.config.model_groups import NgramModels, TrainedModels
from simreader.config.schema import Study
from simreader.core import Frozen
from simreader.experiments.base.competence.plan import HELD_OUT_SENTENCES
from simreader.figures.labels import Look
from simreader.report import methods_of_models

_SCORING = (
    "Unless stated, sentences were read one at a time from a zero state, without dropout. "
    "A word's surprisal is the sum over its tokens, in bits."
)
_STATISTICS = (
    "Mixed models were fitted with lme4, with Satterthwaite's degrees of freedom from lmerTest, or "
    "with Wald tests where they were generalised. The estimates are marginal means, slopes and "
    "their differences from emmeans, with equal weights for the levels that they are averaged over."
)
_SEEDS = (
    "Where a default fit or a mean over seeds rests on the variance between a few seeds, its "
    "degrees of freedom are those of Cochran and Cox."
)
_COMPETENCE = (
    f"Each trained network read up to {HELD_OUT_SENTENCES:,} test sentences of each language that "
    "it was tested in. It counts as having learned that language if its perplexity was below that "
    "of a bigram model of its own corpus, on the same tokens."
)


class Paragraph(Frozen):
    """Each paragraph of the methods stands under a run-in heading, and may be about one table."""

    heading: str
    sentences: list[str]
    table_number: int | None = None


def general_methods(study: Study, models: pd.DataFrame | None, look: Look) -> list[Paragraph]:
    """Return the paragraphs. `models` is the study's table of its models, if it has any."""
    general: dict[str, list[str]] = {}
    has_networks = any(isinstance(group, TrainedModels) for group in study.models.values())
    if models is not None:
        named_study = _with_names_of_corpora(study, look)
        named = models.assign(corpus=[look.name(name, "corpus") for name in models["corpus"]])
        general |= {
            "Texts": methods_of_models.describe_texts(named_study),
            "Corpora": methods_of_models.describe_corpora(named_study),
            "Training": methods_of_models.describe_training(named_study, named),
            "Models": methods_of_models.describe_groups(named_study, named),
        }
    if study.experiments:
        if models is not None:
            general["Scoring"] = [_SCORING]
        if has_networks:
            general["Competence"] = [_COMPETENCE]
        general["Statistics"] = [_STATISTICS, _SEEDS] if has_networks else [_STATISTICS]
    return [
        Paragraph(heading=heading, sentences=sentences)
        for heading, sentences in general.items()
        if sentences
    ]


def _with_names_of_corpora(study: Study, look: Look) -> Study:
    """Return the study as if its corpora had the names that the rest of the page gives them."""
    names = {name: look.name(name, "corpus") for name in study.corpora}
    if len(set(names.values())) < len(names):  # The study's own labels are alike.
        names = {name: f"{shown} ({name})" for name, shown in names.items()}
    groups = dict(study.models)
    for name, group in study.models.items():
        if isinstance(group, TrainedModels | NgramModels):
            corpora = [names[corpus] for corpus in group.corpus]
            groups[name] = group.model_copy(update={"corpus": corpora})
    renamed = {names[name]: corpus for name, corpus in study.corpora.items()}
    return study.model_copy(update={"corpora": renamed, "models": groups})


def names_in_downloads(models: pd.DataFrame, look: Look) -> Iterator[tuple[str, str]]:
    """Yield the page's name for each corpus that has another in the study, with that other."""
    for corpus in models["corpus"].unique():
        name = look.name(corpus, "corpus")
        if name.casefold() != corpus.casefold():
            yield name, corpus
