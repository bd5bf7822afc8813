"""Plans a contrast, and what can be added to it: frequency, snapshots and people."""

from dataclasses import replace
from typing import Any

from simreader.core.contrast_expression import condition_weights
from simreader.experiments import Effects, ExperimentPlanner, TableSpec
from simreader.experiments.base.competence.plan import by_corpus
from simreader.experiments.base.offers import ItemEffects
from simreader.planning.cost import ngram_cost
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from .milliseconds.plan import plan_milliseconds
from .people.plan import plan_people
from .plan_corpora import CORPORA, add_corpus_differences
from .schema import Contrast
from .specs import (
    BASELINE_ORDERS,
    SNAPSHOT_COLUMNS,
    BaselineScores,
    ContrastEffects,
    ContrastFigure,
    ContrastScores,
    StimulusSet,
    frequency_columns,
    frequency_parts,
)


def _explains_measure(formula: str | None, contrast: Contrast) -> bool:
    response = Formula(formula).response_columns if formula else []
    return bool({"surprisal", contrast.measure} & {*response})


def plan_contrast(planner: ExperimentPlanner, contrast: Contrast) -> None:
    def add_figure(
        effects: Effects, part: str = "", title: str = "", main_fit: FitSpec | None = None
    ) -> None:
        planner.add_figure(
            effects,
            part,
            ContrastFigure,
            main_fit=main_fit,
            effect=contrast.effect,
            title=planner.title + title,
        )

    effects = _add_effects(planner, contrast, snapshots=False)
    planner.add_audit({each.language: each.stimuli for each in effects.sets}, dict(effects.weights))
    by = ("language", "corpus") if effects.sets[0].language else ("corpus",)
    formula = f"{__package__}.formula:default_formula"
    main = planner.default_fit(effects, by=by, default=formula, unpooled=("region",))
    main, others = replace(main, mean_of="effect", counts_seeds=True), {}
    if contrast.frequency:
        total, *each = frequency_columns(effects.counted)
        others["frequency"] = replace(main, covariates=frequency_parts(total))
        others["frequencies"] = replace(main, covariates=frequency_parts(*each))
        add_figure(effects, "frequency", " and word frequency")

    def moved(fit: FitSpec) -> FitSpec:
        is_by_condition = _explains_measure(fit.formula, contrast)
        return replace(fit, data=str(effects.table("conditions"))) if is_by_condition else fit

    fits = planner.add_fits(main, others, moved=moved)
    if not contrast.fit.formula and CORPORA not in fits:
        add_corpus_differences(planner, fits[""], effects.models)
    add_figure(effects, main_fit=fits[""])
    planner.offer(
        ItemEffects(
            title=planner.title,
            models=effects.models,
            table=str(effects.table("effects")),
            languages=tuple(stimulus_set.language for stimulus_set in effects.sets),
        )
    )
    people_fit = plan_people(planner, contrast, effects, fits[""]) if contrast.people else None
    if contrast.milliseconds:
        plan_milliseconds(planner, contrast, contrast.milliseconds, effects, people_fit)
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
            readers = planner.among_readers_of("stimuli", language)
            fields = {"stimuli": sheet, "language": language, "measures": measures, **both}
            sentences = 20_000 if snapshots else 200
            scores = readers.add_scores(ContrastScores, columns, sentences, **fields)
            baselines = () if snapshots else _add_baselines(readers, sheet, language, measures)
            sets.append(
                StimulusSet(
                    language=language or "", stimuli=sheet, scores=scores, baselines=baselines
                )
            )
    return planner.add_effects(
        ContrastEffects,
        "snapshots" if snapshots else "",
        sets=tuple(sets),
        weights=tuple(condition_weights(contrast.effect).items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.region_names),
        by_condition=not snapshots
        and any(
            _explains_measure(f.formula, contrast) for f in [contrast.fit, *contrast.fits.values()]
        ),
        measure=contrast.measure,
        **both,
    )


def _add_baselines(
    planner: ExperimentPlanner, sheet: TableSpec, language: str | None, measures: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    """Plan the n-gram models' reading of the items, for each corpus of the networks."""
    builder, tables = planner.builder, {}
    for first, *_ in by_corpus(planner.models):
        spec = BaselineScores(
            models=(),
            compute=builder.compute,
            notes=builder.notes_of(first.corpora, sheet),
            columns=("baseline", "item", "condition", "region", "surprisal", *measures),
            stimuli=sheet,
            corpora=first.corpora,
            language=language,
            measures=measures,
            version=planner.kind.versions.scores,
        )
        cost = replace(ngram_cost(max(BASELINE_ORDERS), first.tokens), disk_mb=1)
        builder.add(spec, cost, f"{__package__}.measure:measure_baselines")
        tables[first.entry.corpus] = str(spec.outputs[0])
    return tuple(tables.items())


def _counted(planner: ExperimentPlanner) -> tuple[str, ...]:
    if languages := {language for model in planner.models for _, language in model.texts}:
        return tuple(sorted(languages))
    raise planner.error("frequency", "it needs the word counts of models that this study trains")
