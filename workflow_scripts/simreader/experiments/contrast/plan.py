"""Plans a contrast, and what can be added to it: frequency, snapshots and people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simreader.core import Frozen
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores, TableSpec
from simreader.experiments.planner import changed_fit

from .schema import Contrast
from .weights import condition_weights

SNAPSHOT_COLUMNS = ("tokens", "epoch", "phase")


def frequency_columns(languages: Sequence[str]) -> list[str]:
    """That of the count in all training text, and then in each language."""
    each = (f"frequency_{language.replace('-', '_')}" for language in languages)
    return ["frequency", *each] if languages else []


class ContrastScores(Scores):
    stimuli: TableSpec
    counted: tuple[str, ...] = ()  # the languages in which to look up the words' frequency
    snapshots: bool = False

    label = "contrast"


class StimulusSet(Frozen):
    language: str
    stimuli: TableSpec
    scores: tuple[str, ...]


class ContrastEffects(Effects):
    sets: tuple[StimulusSet, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect
    keep_unknown: bool
    regions: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    snapshots: bool = False

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*Effects.tables, "surprisals", *["words"] * (not self.snapshots))


class ContrastFigure(Figure):
    effect: str


class Readers(Frozen):
    label: str
    language: str
    times: TableSpec
    region: str | None = None


class PeopleEffects(Effects):
    module, labels = "people", ("people",)

    groups: tuple[Readers, ...]
    weights: tuple[tuple[str, float], ...]


class PeopleFigure(ContrastFigure):
    fit: str  # the table of the people's fit


def plan_contrast(planner: ExperimentPlanner, contrast: Contrast) -> None:
    def add_figure(effects: Effects, part: str = "", title: str = "", **fields: Any) -> None:
        spec = PeopleFigure if fields else ContrastFigure
        planner.add_figure(
            effects, part, spec, effect=contrast.effect, title=planner.title + title, **fields
        )

    effects = _add_effects(planner, contrast, snapshots=False)
    planner.add_audit({each.language: each.stimuli for each in effects.sets}, dict(effects.weights))
    by = ("language", "corpus") if effects.sets[0].language else ("corpus",)
    formula = f"{__package__}.formula:default_formula"
    main = planner.default_fit(effects, by=by, default=formula, unpooled=("region",))
    main, others = replace(main, mean_of="effect"), {}
    if contrast.frequency:
        total, *each = frequency_columns(effects.counted)
        others["frequency"] = replace(main, covariates=(total,))
        others["frequencies"] = replace(main, covariates=tuple(each))
        add_figure(effects, "frequency", " and word frequency")
    planner.add_fits(main, others)
    add_figure(effects)
    if contrast.people:
        fit = _add_people(planner, contrast, effects.weights)
        add_figure(effects, "people", " in people and in models", fit=fit)
    if contrast.snapshots:
        watched = planner.among(lambda model: getattr(model.spec, "snapshots", 0))
        add_figure(_add_effects(watched, contrast, snapshots=True), "snapshots", " during training")


def _add_effects(
    planner: ExperimentPlanner, contrast: Contrast, snapshots: bool
) -> ContrastEffects:
    # A model that knows none of the items' languages takes no part.
    planner = planner.among(lambda model: any(model.reads(t.language) for t in contrast.stimuli))
    if snapshots and not planner.models:
        raise planner.error("snapshots", "none of the models' groups has `snapshots`")
    counted = _counted(planner) if contrast.frequency and not snapshots else ()
    columns = "model item condition region words surprisal unknown_words"
    columns = " ".join(
        [columns, *frequency_columns(counted), *(SNAPSHOT_COLUMNS if snapshots else ["each_word"])]
    )
    measures = () if contrast.measure == "surprisal" else (contrast.measure,)
    sets, both = [], dict[str, Any](counted=counted, snapshots=snapshots)
    for index, table in enumerate(contrast.stimuli):
        sheet, language = planner.table(table, "stimuli", "stimuli", index), table.language
        if not snapshots or any(model.reads(language) for model in planner.models):
            add_scores = planner.among_readers_of("stimuli", language).add_scores
            fields = {"stimuli": sheet, "language": language, "measures": measures, **both}
            scores = add_scores(ContrastScores, columns, 20_000 if snapshots else 200, **fields)
            sets.append(StimulusSet(language or "", sheet, scores))
    return planner.add_effects(
        ContrastEffects,
        "snapshots" if snapshots else "",
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.regions or ()),
        measure=contrast.measure,
        **both,
    )


def _counted(planner: ExperimentPlanner) -> tuple[str, ...]:
    if languages := {language for model in planner.models for _, language in model.texts}:
        return tuple(sorted(languages))
    raise planner.error("frequency", "it needs the word counts of models that this study trains")


def _add_people(
    planner: ExperimentPlanner, contrast: Contrast, weights: tuple[tuple[str, float], ...]
) -> str:
    """Returns the table of their fit."""
    groups = tuple(
        Readers(
            table.label,
            table.language or "",
            planner.table(table, "people", "people", index),
            table.region,
        )
        for index, table in enumerate(contrast.people or ())
    )
    people = replace(planner, listed=[]).add_effects(
        PeopleEffects, "people", groups=groups, weights=weights
    )
    others = "".join(f" + other_{number}" for number in range(1, len(weights) - 1))
    by = ("people", "language", *["region"] * any(each.region for each in groups))
    formula = f"log_rt ~ contrast{others} + (contrast | reader) + (contrast | item)"
    fit = planner.default_fit(people, formula=formula, by=by)
    fit = replace(fit, place=f"{fit.place.removesuffix('fit')}people_fit")
    return str(planner.builder.add(changed_fit(fit, contrast.people_fit)).table())
