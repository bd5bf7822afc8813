"""Plans the measurement of how far apart models keep two languages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from simreader.core import Frozen
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores
from simreader.experiments.base.offers import ItemEffects
from simreader.figures.labels import language_name

from .schema import Separation

DISTANCES = ("separation", "same_word", "accuracy")


class SeparationScores(Scores):
    texts: tuple[tuple[str, str], ...]  # each one's language and folder
    sentences: int

    label = "separation"


class Related(Frozen):
    """A contrast's effect on the items of one language."""

    column: str
    title: str
    language: str
    table: str


class SeparationEffects(Effects):
    related: tuple[Related, ...]


class SeparationFigure(Figure):
    related: tuple[Related, ...]


def plan_separation(planner: ExperimentPlanner, experiment: Separation) -> None:
    found = [planner.builder.text(planner.key("texts"), name) for name in experiment.texts]
    planner = planner.among_readers_of("texts", *(text.language for text in found))
    planner.require_networks("show its hidden states")
    if any(model.is_pretrained for model in planner.models):
        raise planner.error("models", "a Hugging Face model cannot take part")
    texts, most = tuple((text.language, str(text.folder)) for text in found), experiment.sentences
    fields = {"texts": texts, "language": found[0].language, "sentences": most}
    scores = planner.add_scores(SeparationScores, " ".join(["model", *DISTANCES]), most, **fields)
    related = tuple(each for name in experiment.effects or () for each in _related(planner, name))
    effects = planner.add_effects(SeparationEffects, scores=scores, related=related)

    def varying(*names: str) -> list[str]:
        return [n for n in names if len({getattr(entry, n) for entry in effects.models}) > 1]

    design = " * ".join(varying("architecture", "size")).replace("size", "log_size") or "1"
    # With additive controls alone, what sets one cell of the design apart would pass for a slope.
    controls = " * ".join(varying("corpus", "architecture")), *["log_size"] * len(varying("size"))
    predictors = " + ".join(filter(None, ["separation", *controls]))
    cells = Counter((entry.corpus, entry.seed) for entry in effects.models)
    if varying("seed") and min(cells.values()) > 1:  # the models of one seed share a text
        design += " + (1 | seed)"
        predictors += " + (1 | corpus:seed)" if varying("corpus") else " + (1 | seed)"
    main = planner.default_fit(
        effects,
        formula=f"separation ~ {design}",
        by=("corpus",),
        mean_of="separation",
        counts_seeds=True,
    )
    others = {r.column: replace(main, formula=f"{r.column} ~ {predictors}", by=()) for r in related}
    planner.add_fits(main, others)
    planner.add_figure(effects, "", SeparationFigure, related=related)


def _related(planner: ExperimentPlanner, name: str) -> Iterator[Related]:
    """Yield a contrast's effect, with one for each language if its items are in several."""
    contrast = planner.take_offer(ItemEffects, name, "effects")
    if not {model.entry for model in planner.models} & set(contrast.models):
        raise planner.error("effects", f"'{name}' has none of this experiment's models")
    for language in contrast.languages if len(contrast.languages) > 1 else [""]:
        column = f"effect_{name}"
        title = contrast.title
        if language:
            column += f"_{language}"
            title += f", {language_name(language)} items"
        yield Related(
            column=re.sub(r"\W", "_", column), title=title, language=language, table=contrast.table
        )
