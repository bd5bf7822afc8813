"""Plans a reading-time experiment."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.core.prose import listed
from simreader.core.specs import FrequencySource
from simreader.experiments import MODEL_COLUMNS, ExperimentPlanner
from simreader.experiments.base.offers import TimesFit
from simreader.experiments.base.rate_choice.plan import add_adapted_scores
from simreader.figures.units import measure_name
from simreader.planning.cost import JobCost
from simreader.stats.formula import columns_of_formula, columns_of_terms
from simreader.stats.specs import BY_RESPONSE, FitSpec

from .comparison.plan import add_comparison
from .schema import ReadingTimes
from .specs import (
    SCORE_COLUMNS,
    TEXT_WORD,
    ComparisonFigure,
    Materials,
    ReadingEffects,
    ReadingFigure,
    ReadingScores,
    Regression,
    Smooth,
    adaptive_name,
)


def plan_reading_times(planner: ExperimentPlanner, experiment: ReadingTimes) -> None:
    planner = planner.among_readers_of("models", None)
    effects, cost = _add_effects(planner, experiment)
    regression = effects.regression

    def default(measures: list[str]) -> FitSpec:
        scored = regression.lagged(*measures)
        fixed = f"{regression.response} ~ {' + '.join([*regression.baseline, *scored])}"
        by_reader = "(1 | reader)"
        if experiment.random_slopes:
            # Their correlations would be many more parameters, and are seldom known well.
            by_reader = f"(1 + {' + '.join(scored)} || reader)"
        return planner.default_fit(
            effects,
            formula=f"{fixed} + {by_reader} + (1 | word) + (1 | {TEXT_WORD})",
            without_readers=f"{fixed} + (1 | word)",
            by=("label", "model", *effects.materials.apart),
            pools_seeds=True,
            family=BY_RESPONSE,
            reml=False,
            shares_response=True,
        )

    measures = experiment.predictors
    adapted = [adaptive_name(measure) for measure in measures if experiment.adapts]
    others = {"without-adaptive": default(measures)} if adapted else {}
    fits = planner.add_fits(default([*measures, *adapted]), others, cost)
    main = fits[""]
    without_adaptive = fits["without-adaptive"] if experiment.has_fit_without_adaptive else main
    planner.offer(
        TimesFit(
            title=planner.title,
            models=effects.models,
            coefficients=str(without_adaptive.table_of_single_fits),
            scales=str(effects.table("scales")),
            norms=regression.norms,
        )
    )
    add_comparison(planner, experiment, effects, main, cost)
    if experiment.smooth:
        _add_smooth(planner, effects, main, cost)
    planner.add_figure(effects, "perplexity", data=str(effects.table("perplexity")))
    names = listed(map(measure_name, measures))
    titles = {"without-adaptive": f"without adaptive {names}", "": f"with adaptive {names}"}
    if not experiment.has_fit_without_adaptive:
        titles = {"without-adaptive": f"default formula without adaptive {names}", "": "main fit"}
        if "without-adaptive" in experiment.fits:
            titles["without-adaptive"] = "without-adaptive"
    shown = tuple((title, str(fits[key].table())) for key, title in titles.items() if key in fits)
    fields: dict[str, Any] = {
        "data": shown[-1][1],
        "fits": shown,
        "by": main.by,
        "scaled": (*regression.predictors,),
        "scored": (*regression.lagged(*regression.scored),),
    }
    planner.add_figure(effects, "", ReadingFigure, **fields)


def _add_smooth(
    planner: ExperimentPlanner, effects: ReadingEffects, main: FitSpec, cost: JobCost
) -> None:
    by = tuple(column for column in main.by if column not in MODEL_COLUMNS)
    smooth = Smooth(
        study=main.study,
        name=f"{planner.name}.smooth",
        notes=main.notes,
        data=main.data,
        formula=str(main.formula),
        by=by,
        where=main.where,
        scales=str(effects.table("scales")),
    )
    curve = str(planner.builder.add(smooth, cost).table("curve"))
    title = f"{planner.title}: the shape of surprisal's effect"
    planner.add_figure(effects, "smooth", ComparisonFigure, data=curve, title=title, by=by)


def _materials(planner: ExperimentPlanner, experiment: ReadingTimes) -> Materials:
    times = planner.table(experiment.times, "times", "times")
    text = planner.table(experiment.text, "passages", "text") if experiment.text else times
    if not (experiment.measures or experiment.times.wide):
        columns = {"rt": experiment.measure} | dict(times.columns)
        times = replace(times, columns=tuple(sorted(columns.items())))
    return Materials(
        text=text,
        times=times,
        shift=_shift(planner, experiment),
        from_times=not experiment.text,
        measures=tuple(experiment.measure_columns.items()),
        groups=tuple(experiment.groups or ()),
    )


def _norms(planner: ExperimentPlanner, experiment: ReadingTimes) -> FrequencySource | None:
    asked = experiment.frequency
    if asked is None or not asked.is_named:
        return None
    text = asked.text and str(planner.builder.text(planner.key("frequency"), asked.text).folder)
    return FrequencySource(
        text=text,
        wordfreq=asked.wordfreq,
        table=planner.table(asked, "norms", "frequency") if asked.path else None,
    )


def _add_effects(
    planner: ExperimentPlanner, experiment: ReadingTimes
) -> tuple[ReadingEffects, JobCost]:
    """With what a fit of them costs."""
    materials = _materials(planner, experiment)
    text, times = materials.text, materials.times
    trials = materials if experiment.order == "reader" and experiment.adapts else None
    by_passage = experiment.context == "passage"
    fields: dict[str, Any] = {"text": text, "trials": trials, "by_passage": by_passage}
    fields["from_times"] = materials.from_times
    fields["measures"] = measures = planner.measures(*experiment.predictors, *_compared(experiment))
    job = ReadingScores, SCORE_COLUMNS, (10_000 if trials else 1500) * (2 if by_passage else 1)
    if experiment.adapts:
        scores = add_adapted_scores(planner, experiment, *job, **fields)
    else:
        scores = planner.add_scores(*job, adaptation=None, **fields)
    exclude = experiment.exclude
    languages = {language for model in planner.models for language in model.languages or ()}
    regression = Regression(
        spillover=experiment.earlier_words,
        norms=_norms(planner, experiment),
        log_times=experiment.log_times,
        rows=experiment.rows,
        keep_edges=not exclude.edges,
        keep_unknown=not exclude.unknown,
        keep_skipped=not exclude.skipped,
        trimming=exclude.trimming(),
        measures=measures,
        adapts=experiment.adapts,
        means=experiment.means,
        finds_language=experiment.finds_language,
        languages=tuple(sorted(languages)),
    )
    # Natural Stories by reader is 50 MB of times, and the largest table that is known to be used.
    size = Path(times.file.path).stat().st_size / 5e7 if times.file.is_local else 0
    is_large = experiment.times.path == "naturalstories-readers"
    share = len(planner.models) * max(0.1, is_large, size) * max(1, len(materials.measures))
    cost = JobCost(
        memory_mb=round(2000 + 3000 * share), disk_mb=150 * share, seconds=20 + 400 * share
    )
    fields = {"materials": materials, "regression": regression, "average": experiment.average}
    required = [measure for measure in measures if measure in experiment.predictors]
    if not experiment.fit.formula:
        required.append("frequency")
    fields["required"] = tuple(required)
    baselines = (model for model in planner.models if model.is_pretrained or not model.is_network)
    fields["baselines"] = tuple(model.entry.name for model in baselines)
    effects = planner.add_effects(ReadingEffects, "", cost, scores=scores, **fields)
    return effects, replace(cost, disk_mb=0)


def _compared(experiment: ReadingTimes) -> list[str]:
    asked = experiment.compare
    if asked is None:
        return []
    return [*columns_of_formula(asked.baseline), *columns_of_terms(*asked.add or ())]


def _shift(planner: ExperimentPlanner, experiment: ReadingTimes) -> int:
    """A time at zone z in Natural Stories' alignment of 2021 is at z + 1 in that of 2025."""
    if not experiment.text or experiment.text.path != "naturalstories":
        if "alignment" in experiment.model_fields_set or experiment.times.alignment:
            raise planner.error("alignment", "only Natural Stories has alignments")
        return 0
    is_old = experiment.times.path == "naturalstories-means"
    given = 2021 if is_old else experiment.times.alignment or 2025
    return (experiment.alignment > given) - (experiment.alignment < given)
