"""Plans a reading-time experiment: its scores, its table of effects, its fits and its figures."""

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
from simreader.stats.formula import Formula, columns_of_formula, columns_of_terms
from simreader.stats.specs import BY_RESPONSE, FitSpec

from .column_names import TEXT_WORD, adaptive_name
from .comparison.plan import add_comparison
from .schema import ReadingTimes
from .specs import (
    SCORE_COLUMNS,
    Materials,
    PanelledFigure,
    ReadingEffects,
    ReadingFigure,
    ReadingScores,
    Regression,
    Smooth,
)

# The keys of the two default fits among an experiment's fits
_MAIN = ""
_WITHOUT_ADAPTIVE = "without-adaptive"

# Natural Stories by reader is 50 MB of times, and the largest table that is known to be used.
_LARGEST_TABLE_BYTES = 5e7


def plan_reading_times(planner: ExperimentPlanner, experiment: ReadingTimes) -> None:
    """Add all the jobs of one experiment to the plan."""
    planner = planner.among_readers_of("models", None)
    materials = _resolve_materials(planner, experiment)
    cost = _estimate_cost(planner, experiment, materials)
    effects = _add_effects(planner, experiment, materials, cost)

    # A fit reads the same rows as the table of effects, but writes next to nothing.
    fit_cost = replace(cost, disk_mb=0)
    fits = _add_fits(planner, experiment, effects, fit_cost)
    _offer_coefficients(planner, experiment, effects, fits)
    add_comparison(planner, experiment, effects, main_fit=fits[_MAIN], cost=fit_cost)
    if experiment.smooth:
        _add_smooth(planner, effects, main_fit=fits[_MAIN], cost=fit_cost)
    planner.add_figure(effects, "perplexity", data=str(effects.table("perplexity")))
    _add_coefficients_figure(planner, experiment, effects, fits)


def _resolve_materials(planner: ExperimentPlanner, experiment: ReadingTimes) -> Materials:
    times = planner.table(experiment.times, "times", "times")
    text = planner.table(experiment.text, "passages", "text") if experiment.text else times
    if not (experiment.measures or experiment.times.wide):
        columns = {"rt": experiment.measure} | dict(times.columns)
        times = replace(times, columns=tuple(sorted(columns.items())))
    readers = None
    if experiment.times.readers:
        readers = planner.table(experiment.times.readers, "readers", "times", "readers")
    return Materials(
        text=text,
        times=times,
        shift=_alignment_shift(planner, experiment),
        from_times=not experiment.text,
        measures=tuple(experiment.measure_columns.items()),
        groups=tuple(experiment.groups or ()),
        readers=readers,
    )


def _alignment_shift(planner: ExperimentPlanner, experiment: ReadingTimes) -> int:
    """Return what to add to the times' word positions to get the alignment that is asked for.

    A time at zone z in Natural Stories' alignment of 2021 is at z + 1 in that of 2025.
    """
    if not experiment.text or experiment.text.path != "naturalstories":
        if "alignment" in experiment.model_fields_set or experiment.times.alignment:
            raise planner.error("alignment", "only Natural Stories has alignments")
        return 0
    alignment_of_file = experiment.times.alignment or 2025
    if experiment.times.path == "naturalstories-means":
        alignment_of_file = 2021
    if experiment.alignment == alignment_of_file:
        return 0
    return 1 if experiment.alignment > alignment_of_file else -1


def _estimate_cost(
    planner: ExperimentPlanner, experiment: ReadingTimes, materials: Materials
) -> JobCost:
    """Estimate what the table of effects costs, from its size relative to the largest table."""
    relative_size = 0.1
    if experiment.times.path == "naturalstories-readers":
        relative_size = 1
    if materials.times.file.is_local:
        file_bytes = Path(materials.times.file.path).stat().st_size
        relative_size = max(relative_size, file_bytes / _LARGEST_TABLE_BYTES)
    load = len(planner.models) * relative_size * max(1, len(materials.measures))
    return JobCost(memory_mb=round(2000 + 3000 * load), disk_mb=150 * load, seconds=20 + 400 * load)


def _add_effects(
    planner: ExperimentPlanner, experiment: ReadingTimes, materials: Materials, cost: JobCost
) -> ReadingEffects:
    """Add the jobs that score the text, and the one that joins their scores to the times."""
    measures = planner.measures(*experiment.predictors, *_compared_columns(experiment))
    scores = _add_scores(planner, experiment, materials, measures)
    required = [measure for measure in measures if measure in experiment.predictors]
    if not experiment.fit.formula:
        required.append("frequency")
    baselines = [model for model in planner.models if model.is_pretrained or not model.is_network]
    return planner.add_effects(
        ReadingEffects,
        "",
        cost,
        scores=scores,
        materials=materials,
        regression=_resolve_regression(planner, experiment, measures),
        average=experiment.average,
        required=tuple(required),
        baselines=tuple(model.entry.name for model in baselines),
    )


def _compared_columns(experiment: ReadingTimes) -> list[str]:
    compare = experiment.compare
    if compare is None:
        return []
    return [*columns_of_formula(compare.baseline), *columns_of_terms(*compare.add or ())]


def _add_scores(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    materials: Materials,
    measures: tuple[str, ...],
) -> tuple[str, ...]:
    """Add the jobs in which the models read the text, and return the paths of their tables."""
    follows_readers = experiment.order == "reader" and experiment.adapts
    by_passage = experiment.context == "passage"
    # The text has not been read yet, so its size is a guess for the estimate of the cost.
    sentences = 10_000 if follows_readers else 1500
    if by_passage:
        sentences *= 2
    fields: dict[str, Any] = {
        "text": materials.text,
        "trials": materials if follows_readers else None,
        "by_passage": by_passage,
        "from_times": materials.from_times,
        "measures": measures,
    }
    if not experiment.adapts:
        return planner.add_scores(
            ReadingScores, SCORE_COLUMNS, sentences, adaptation=None, **fields
        )
    return add_adapted_scores(
        planner, experiment, ReadingScores, SCORE_COLUMNS, sentences, **fields
    )


def _resolve_regression(
    planner: ExperimentPlanner, experiment: ReadingTimes, measures: tuple[str, ...]
) -> Regression:
    exclude = experiment.exclude
    languages = {language for model in planner.models for language in model.languages or ()}
    return Regression(
        spillover=experiment.earlier_words,
        norms=_resolve_norms(planner, experiment),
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


def _resolve_norms(planner: ExperimentPlanner, experiment: ReadingTimes) -> FrequencySource | None:
    frequency = experiment.frequency
    if frequency is None or not frequency.has_source:
        return None
    if frequency.text:
        text = planner.builder.text(planner.key("frequency"), frequency.text)
        return FrequencySource(text=str(text.folder))
    if frequency.path:
        return FrequencySource(table=planner.table(frequency, "norms", "frequency"))
    return FrequencySource(wordfreq=frequency.wordfreq)


def _add_fits(
    planner: ExperimentPlanner, experiment: ReadingTimes, effects: ReadingEffects, cost: JobCost
) -> dict[str, FitSpec]:
    """Add the main fit, the same without adaptive measures, and any fits of the study's own."""
    measures = list(experiment.predictors)
    other_fits = {}
    if experiment.adapts:
        other_fits[_WITHOUT_ADAPTIVE] = _default_fit(planner, experiment, effects, measures)
        measures = [*measures, *map(adaptive_name, measures)]
    main_fit = _default_fit(planner, experiment, effects, measures)
    return planner.add_fits(main_fit, other_fits, cost)


def _default_fit(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    measures: list[str],
) -> FitSpec:
    """Return the fit of the times on the controls and on these measures, with their spillover."""
    regression = effects.regression
    model_terms = regression.lagged(*measures)
    fixed_effects = Formula.of(regression.response, [*regression.controls, *model_terms]).text
    by_reader = "(1 | reader)"
    if experiment.random_slopes:
        # Their correlations would be many more parameters, and are seldom known well.
        by_reader = f"(1 + {' + '.join(model_terms)} || reader)"
    return planner.default_fit(
        effects,
        formula=f"{fixed_effects} + {by_reader} + (1 | word) + (1 | {TEXT_WORD})",
        without_readers=f"{fixed_effects} + (1 | word)",
        by=("label", "model", *effects.materials.split_columns),
        pools_seeds=True,
        family=BY_RESPONSE,
        reml=False,
        shares_response=True,
    )


def _offer_coefficients(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    fits: dict[str, FitSpec],
) -> None:
    """Let a contrast use the slopes of the plain measures to turn its effect into milliseconds."""
    plain_fit = fits[_WITHOUT_ADAPTIVE if experiment.has_fit_without_adaptive else _MAIN]
    planner.offer(
        TimesFit(
            title=planner.title,
            models=effects.models,
            coefficients=str(plain_fit.table_of_single_fits),
            scales=str(effects.table("scales")),
            norms=effects.regression.norms,
        )
    )


def _add_smooth(
    planner: ExperimentPlanner, effects: ReadingEffects, main_fit: FitSpec, cost: JobCost
) -> None:
    by = tuple(column for column in main_fit.by if column not in MODEL_COLUMNS)
    smooth = Smooth(
        study=main_fit.study,
        name=f"{planner.name}.smooth",
        notes=main_fit.notes,
        data=main_fit.data,
        formula=str(main_fit.formula),
        by=by,
        where=main_fit.where,
        scales=str(effects.table("scales")),
    )
    planner.builder.add(smooth, cost)
    planner.add_figure(
        effects,
        "smooth",
        PanelledFigure,
        data=str(smooth.table("curve")),
        title=f"{planner.title}: the shape of surprisal's effect",
        by=by,
    )


def _add_coefficients_figure(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    fits: dict[str, FitSpec],
) -> None:
    titles = _fit_titles(experiment)
    titled_tables = [
        (title, str(fits[key].table())) for key, title in titles.items() if key in fits
    ]
    planner.add_figure(
        effects,
        "",
        ReadingFigure,
        data=str(fits[_MAIN].table()),
        fits=tuple(titled_tables),
        by=fits[_MAIN].by,
        scaled=tuple(effects.regression.predictors),
        scored=tuple(effects.regression.model_predictors),
    )


def _fit_titles(experiment: ReadingTimes) -> dict[str, str]:
    """Return the titles of the figure's fits, which claim no more than their formulas hold."""
    measures = listed(map(measure_name, experiment.predictors))
    if experiment.has_fit_without_adaptive:
        return {
            _WITHOUT_ADAPTIVE: f"without adaptive {measures}",
            _MAIN: f"with adaptive {measures}",
        }
    if _WITHOUT_ADAPTIVE in experiment.fits:
        return {_WITHOUT_ADAPTIVE: _WITHOUT_ADAPTIVE, _MAIN: "main fit"}
    return {_WITHOUT_ADAPTIVE: f"default formula without adaptive {measures}", _MAIN: "main fit"}
