"""The jobs of a separation: their specs, and how they are planned."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores
from simreader.experiments.base.offers import ItemEffects
from simreader.figures.labels import language_name

from .schema import Separation

# These are the fields of `distance.Distances`, which planning cannot import without numpy.
DISTANCES = ("separation", "same_word", "accuracy")


class SeparationScores(Scores):
    """In this job models read two texts, and their hidden states are compared."""

    label = "separation"

    texts: tuple[tuple[str, str], ...]  # each one's language and folder
    sentences: int  # the most to read of each


class RelatedEffect(Frozen):
    """A contrast's effect on the items of one language is set against the separation."""

    column: str  # in the separation's table
    title: str
    language: str  # empty if the contrast has only one set of items
    table: str  # the path of the contrast's effects


class SeparationEffects(Effects):
    """The job with this spec puts each model's distances and its effects into one table."""

    related: tuple[RelatedEffect, ...]


class SeparationFigure(Figure):
    """A separation's figure has a further row of panels for each related effect."""

    related: tuple[RelatedEffect, ...]


def plan_separation(planner: ExperimentPlanner, experiment: Separation) -> None:
    """Plan the scores, effects, fits and figure of the models that know both languages."""
    texts = [planner.builder.text(planner.key("texts"), name) for name in experiment.texts]
    planner = planner.among_readers_of("texts", *(text.language for text in texts))
    planner.require_networks("show its hidden states")
    if any(model.is_pretrained for model in planner.models):
        raise planner.error("models", "a Hugging Face model cannot take part")

    scores = planner.add_scores(
        SeparationScores,
        " ".join(["model", *DISTANCES]),
        experiment.sentences,
        texts=tuple((text.language, str(text.folder)) for text in texts),
        language=texts[0].language,
        sentences=experiment.sentences,
    )
    related: list[RelatedEffect] = []
    for contrast_name in experiment.effects or ():
        related += _related_effects(planner, contrast_name)
    effects = planner.add_effects(SeparationEffects, scores=scores, related=tuple(related))
    _add_fits(planner, effects)
    planner.add_figure(effects, "", SeparationFigure, related=effects.related)


def _related_effects(planner: ExperimentPlanner, contrast_name: str) -> list[RelatedEffect]:
    """Return a contrast's effect, or one for each language if its items are in several."""
    contrast = planner.take_offer(ItemEffects, contrast_name, "effects")
    if not any(model.entry in contrast.models for model in planner.models):
        raise planner.error("effects", f"'{contrast_name}' has none of this experiment's models")
    languages = contrast.languages if len(contrast.languages) > 1 else ("",)
    related = []
    for language in languages:
        name = f"effect_{contrast_name}"
        title = contrast.title
        if language:
            name += f"_{language}"
            title += f", {language_name(language)} items"
        column = re.sub(r"\W", "_", name)  # A formula would read a hyphen as a minus sign.
        related.append(
            RelatedEffect(column=column, title=title, language=language, table=contrast.table)
        )
    return related


def _add_fits(planner: ExperimentPlanner, effects: SeparationEffects) -> None:
    """Plan the fit of separation in each corpus, and a fit of each related effect on it."""
    main_fit = planner.default_fit(
        effects,
        formula=f"separation ~ {_predictors_of_separation(effects.models)}",
        by=("corpus",),
        counts_seeds=True,
    )
    predictors = _predictors_of_effect(effects.models)
    effect_fits = {
        related.column: replace(main_fit, formula=f"{related.column} ~ {predictors}", by=())
        for related in effects.related
    }
    planner.add_fits(main_fit, effect_fits)


def _predictors_of_separation(models: Sequence[ModelEntry]) -> str:
    """Return the right side of the formula that explains separation within one corpus."""
    factors = []
    if _varies(models, "architecture"):
        factors.append("architecture")
    if _varies(models, "size"):
        factors.append("log_size")
    terms = [" * ".join(factors) if factors else "1"]
    if _models_share_seeds(models):
        terms.append("(1 | seed)")
    return " + ".join(terms)


def _predictors_of_effect(models: Sequence[ModelEntry]) -> str:
    """Return the right side of the formula that explains a contrast's effect by separation."""
    terms = ["separation"]
    # With additive controls alone, what sets one cell of the design apart would pass for a slope.
    if factors := [name for name in ("corpus", "architecture") if _varies(models, name)]:
        terms.append(" * ".join(factors))
    if _varies(models, "size"):
        terms.append("log_size")
    if _models_share_seeds(models):
        terms.append("(1 | corpus:seed)" if _varies(models, "corpus") else "(1 | seed)")
    return " + ".join(terms)


def _varies(models: Sequence[ModelEntry], attribute: str) -> bool:
    return len({getattr(model, attribute) for model in models}) > 1


def _models_share_seeds(models: Sequence[ModelEntry]) -> bool:
    """Say whether there are several seeds, each of which has several models in each corpus.

    Such models were trained on the same draw of text, so they are not independent.
    """
    counts = Counter((model.corpus, model.seed) for model in models)
    return _varies(models, "seed") and min(counts.values()) > 1
