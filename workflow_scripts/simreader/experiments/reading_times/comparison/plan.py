"""Plans the comparison of a reading-time experiment's models, with its figures."""

from dataclasses import replace

from simreader.core.model_specs import ModelEntry
from simreader.experiments import MODEL_COLUMNS, ExperimentPlanner
from simreader.figures.units import spell_architectures
from simreader.planning.builder import PlannedModel
from simreader.planning.cost import JobCost
from simreader.stats.formula import Formula, columns_of_formula, columns_of_terms
from simreader.stats.specs import BY_RESPONSE, FitSpec

from ..column_names import adaptive_name, is_adaptive
from ..schema import Compare, ReadingTimes
from ..specs import SCORE_COLUMNS, PanelledFigure, ReadingEffects, ReadingScores, Regression
from .specs import Comparison, ExposureEffects, Learner

_SENTENCES_OF_SNAPSHOTS = 15_000  # about how many all of a model's snapshots read, for the cost


def add_comparison(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    main_fit: FitSpec,
    cost: JobCost,
) -> None:
    """Add the ranking of the models, which every experiment has, and all that `compare` asks."""
    comparison = _resolve_comparison(planner, experiment, effects, main_fit)
    planner.builder.add(comparison, cost)
    compare = experiment.compare
    if compare is None:
        return
    planner.add_figure(
        effects,
        "comparison",
        PanelledFigure,
        module="comparison.figure",
        title=f"{planner.title}: held-out gain",
        data=str(comparison.table("pooled")),
        by=comparison.by,
    )
    if compare.match:
        planner.add_figure(
            effects,
            "matrix",
            PanelledFigure,
            module="comparison.figure_matrix",
            title=f"{planner.title}: first languages",
            data=str(comparison.table("matrix")),
            by=comparison.by,
            further=((str(comparison.table("match")), compare.match),),
        )
    if compare.snapshots:
        exposure = _add_exposure(planner, experiment, effects, comparison, cost)
        planner.add_figure(
            effects,
            "exposure",
            PanelledFigure,
            module="comparison.figure_exposure",
            title=f"{planner.title}: gain against exposure",
            data=str(exposure.table("effects")),
            by=comparison.by,
            further=tuple(_curves_of_experiment(planner, name) for name in compare.beside or ()),
        )


def _resolve_comparison(
    planner: ExperimentPlanner, experiment: ReadingTimes, effects: ReadingEffects, main_fit: FitSpec
) -> Comparison:
    compare = experiment.compare or Compare()
    by = [column for column in main_fit.by if column not in MODEL_COLUMNS]
    if experiment.compare:
        # The main formula may pool what a comparison must keep apart.
        by += effects.materials.split_columns
        by += compare.by or []
        if compare.match:
            by.append(compare.match)
    _check_comparison(planner, compare, effects.regression, by)
    return Comparison(
        study=main_fit.study,
        name=f"{planner.name}.comparison",
        notes=main_fit.notes,
        data=main_fit.data,
        formula=str(main_fit.formula),
        by=tuple(dict.fromkeys(by)),
        where=main_fit.where,
        candidates=_candidates(experiment, effects.regression, main_fit),
        is_logistic=main_fit.family in (BY_RESPONSE, "binomial"),
        is_pooled=bool(experiment.compare),
        baseline=compare.baseline,
        add=tuple(compare.add or ()),
        shared=compare.shared,
        match=compare.match,
        learners=_learners(planner) if compare.match else (),
        place=planner.place("compare"),
    )


def _check_comparison(
    planner: ExperimentPlanner, compare: Compare, regression: Regression, by: list[str]
) -> None:
    """Refuse a comparison that would not set all the models against the same controls."""
    for column in by:
        if column in MODEL_COLUMNS:
            message = f"`by` sorts readers or words, and `{column}` is of models"
            raise planner.error("compare", message)
    model_predictors = regression.model_predictors
    for column in columns_of_formula(compare.baseline):
        if column in model_predictors:
            raise planner.error(
                "compare",
                f"`baseline` has `{column}`, which comes from the models, so each would start "
                "from another one. Put it in `add`",
            )
    if compare.add and set(columns_of_terms(*compare.add)).isdisjoint(model_predictors):
        message = f"`add` needs one of the models' {', '.join(model_predictors)}"
        raise planner.error("compare", message)


def _candidates(
    experiment: ReadingTimes, regression: Regression, main_fit: FitSpec
) -> tuple[tuple[str, ...], ...]:
    """Return the columns of each measure that is among `predictors` or in the main formula."""
    default_measures = [*experiment.predictors, *map(adaptive_name, experiment.predictors)]
    formula_columns = set(Formula(str(main_fit.formula)).columns)
    candidates = []
    for measure in regression.model_measures:
        columns = regression.lagged(measure)
        if measure in default_measures or formula_columns & set(columns):
            candidates.append(tuple(columns))
    return tuple(candidates)


def _shared_languages(models: list[PlannedModel]) -> set[str]:
    """Return the languages that all the models have, among those whose languages are known."""
    languages_of_models = [set(model.languages) for model in models if model.languages]
    return set.intersection(*languages_of_models) if languages_of_models else set()


def _first_languages(models: list[PlannedModel]) -> dict[ModelEntry, str]:
    """Return the one language that each model has beside the shared ones, or else ""."""
    shared_languages = _shared_languages(models)
    first_languages = {}
    for model in models:
        other_languages = set(model.languages or ()) - shared_languages
        first_languages[model.entry] = other_languages.pop() if len(other_languages) == 1 else ""
    return first_languages


def _learners(planner: ExperimentPlanner) -> tuple[Learner, ...]:
    """Return each model's first language and design, for the test of the diagonal."""
    first_languages = _first_languages(planner.models)
    bilinguals = {model: language for model, language in first_languages.items() if language}
    if len(set(bilinguals.values())) < 2:
        message = "`match` needs models of two first languages or more, with one language in common"
        raise planner.error("compare", message)
    has_several_sizes = len({model.size for model in bilinguals}) > 1

    learners = []
    for model, language in first_languages.items():
        design = []
        # A group can stand for one history of learning, with all the first languages. If it has
        # only one of them, its name is no part of a design.
        languages_of_group = {bilinguals[peer] for peer in bilinguals if peer.group == model.group}
        if len(languages_of_group) > 1:
            design.append(model.group)
        if model.architecture:
            design.append(spell_architectures(model.architecture))
        if has_several_sizes:
            design.append(f"size {model.size}")
        learners.append(Learner(model=model.name, language=language, design=", ".join(design)))
    return tuple(learners)


def _add_exposure(
    planner: ExperimentPlanner,
    experiment: ReadingTimes,
    effects: ReadingEffects,
    comparison: Comparison,
    cost: JobCost,
) -> ExposureEffects:
    """Add the jobs that score the text with each snapshot, and the one that compares those."""
    planner = planner.among(lambda model: getattr(model.spec, "snapshots", 0))
    if not planner.models:
        raise planner.error("compare", "none of the models' groups has `snapshots`")
    if any(map(is_adaptive, comparison.named)):
        raise planner.error("compare", "`snapshots` are scored without adaptation")
    materials = effects.materials
    # Frequencies are already among the rows of the main fit, which the snapshots' scores join.
    regression = replace(effects.regression, adapts=False, norms=None, finds_language=False)
    scores = planner.add_scores(
        ReadingScores,
        f"{SCORE_COLUMNS} read epoch phase",
        _SENTENCES_OF_SNAPSHOTS,
        text=materials.text,
        from_times=materials.from_times,
        by_passage=experiment.context == "passage",
        measures=regression.measures,
        adaptation=None,
        trials=None,
        snapshots=True,
    )
    shared_languages = _shared_languages(planner.models)
    return planner.add_effects(
        ExposureEffects,
        "exposure",
        cost,
        scores=scores,
        materials=materials,
        regression=regression,
        comparison=comparison,
        language=shared_languages.pop() if len(shared_languages) == 1 else None,
    )


def _curves_of_experiment(planner: ExperimentPlanner, name: str) -> tuple[str, str]:
    """Return the path of another experiment's table of exposure, and that experiment's title."""
    builder = planner.builder
    experiments = builder.study.experiments
    builder.file.require(planner.key("compare", "beside"), name, experiments, "experiment")
    exposures = [spec for spec in builder.plainly_named_specs if spec.name == f"{name}.exposure"]
    if not exposures or experiments[name].follows:
        message = f"'{name}' needs `snapshots` in its `compare`, and no `beside`"
        raise planner.error("compare", message)
    return str(exposures[0].table("effects")), experiments[name].title or name
