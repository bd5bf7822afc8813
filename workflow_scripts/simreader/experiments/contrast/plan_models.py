"""The models' part of a contrast is planned here: their scores, their effects and their fits."""

from dataclasses import replace

from simreader.experiments import ExperimentPlanner, TableSpec
from simreader.experiments.base.competence.plan import networks_by_corpus
from simreader.experiments.base.fit_settings import changed_fit, with_model_types_apart
from simreader.planning.cost import ngram_cost
from simreader.scoring.measures import surprisal_column
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from .plan_corpora import CORPORA_FIT, add_corpus_differences
from .schema import Contrast
from .specs import (
    BASELINE_ORDERS,
    DEFAULT_FORMULA,
    SNAPSHOT_COLUMNS,
    BaselineScores,
    ContrastEffects,
    ContrastScores,
    StimulusSet,
    frequency_columns,
    frequency_parts,
)

# To estimate a job's cost, a model is taken to read this many sentences.
_SENTENCES = 200
_SENTENCES_OF_ALL_SNAPSHOTS = 20_000


def add_effects_of_snapshots(planner: ExperimentPlanner, contrast: Contrast) -> ContrastEffects:
    """Plan the scores and the effects of the models' snapshots."""
    # Only the specs of networks that the study trains have this field.
    with_snapshots = planner.among(lambda model: getattr(model.spec, "snapshots", 0))
    return add_effects(with_snapshots, contrast, snapshots=True)


def add_effects(
    planner: ExperimentPlanner, contrast: Contrast, *, snapshots: bool
) -> ContrastEffects:
    """Plan the scores of the finished models, or else of their snapshots, and the effects."""
    # A model that knows none of the items' languages takes no part.
    languages = [table.language for table in contrast.stimuli or ()]
    planner = planner.among(lambda model: any(model.reads(language) for language in languages))
    if snapshots and not planner.models:
        raise planner.error("snapshots", "none of the models' groups has `snapshots`")

    counted: tuple[str, ...] = ()
    if contrast.frequency and not snapshots:
        counted = _training_languages(planner)
    fits = [contrast.fit, *contrast.fits.values()]
    by_condition = bool(contrast.factors) or any(
        _explains_measure(fit.formula, contrast) for fit in fits
    )
    return planner.add_effects(
        ContrastEffects,
        "snapshots" if snapshots else "",
        sets=_add_stimulus_sets(planner, contrast, counted=counted, snapshots=snapshots),
        weights=tuple(contrast.weights.items()),
        keep_unknown=contrast.unknown == "keep",
        regions=tuple(contrast.region_names),
        by_condition=by_condition and not snapshots,
        factors=() if snapshots else contrast.factor_specs,
        has_means=bool(contrast.factors or contrast.people) and not snapshots,
        measure=contrast.measure,
        counted=counted,
        snapshots=snapshots,
    )


def _training_languages(planner: ExperimentPlanner) -> tuple[str, ...]:
    """Return the languages of the models' training texts, in which words have been counted."""
    languages = {language for model in planner.models for _, language in model.texts}
    if not languages:
        message = "it needs the word counts of models that this study trains"
        raise planner.error("frequency", message)
    return tuple(sorted(languages))


def _add_stimulus_sets(
    planner: ExperimentPlanner, contrast: Contrast, *, counted: tuple[str, ...], snapshots: bool
) -> tuple[StimulusSet, ...]:
    """Plan the scoring of each table of items by the models that know its language."""
    surprisal = surprisal_column(contrast.measure)
    columns = ["model", "item", "condition", "region", "words", surprisal, "unknown_words"]
    columns += frequency_columns(counted)
    columns += SNAPSHOT_COLUMNS if snapshots else ["each_word"]
    measures = () if contrast.measure == surprisal else (contrast.measure,)

    stimulus_sets = []
    for index, table in enumerate(contrast.stimuli or ()):
        stimuli = planner.table(table, "stimuli", "stimuli", index)
        if snapshots and not any(model.reads(table.language) for model in planner.models):
            continue
        readers = planner.among_readers_of("stimuli", table.language)
        scores = readers.add_scores(
            ContrastScores,
            " ".join(columns),
            _SENTENCES_OF_ALL_SNAPSHOTS if snapshots else _SENTENCES,
            stimuli=stimuli,
            language=table.language,
            measures=measures,
            counted=counted,
            snapshots=snapshots,
        )
        baselines: tuple[tuple[str, str], ...] = ()
        if contrast.effect and not snapshots:
            baselines = _add_baselines(readers, stimuli, table.language, measures)
        stimulus_sets.append(
            StimulusSet(
                language=table.language or "", stimuli=stimuli, scores=scores, baselines=baselines
            )
        )
    return tuple(stimulus_sets)


def _add_baselines(
    planner: ExperimentPlanner, stimuli: TableSpec, language: str | None, measures: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    """Have n-gram models of each corpus read the items. Return each corpus with its scores."""
    builder = planner.builder
    scores_by_corpus = {}
    for models in networks_by_corpus(planner.models):
        model = models[0]  # Any one of them says what the corpus is.
        spec = BaselineScores(
            models=(),
            compute=builder.compute,
            notes=builder.notes_of(model.corpora, stimuli),
            columns=("baseline", "item", "condition", "region", "surprisal", *measures),
            stimuli=stimuli,
            corpora=model.corpora,
            language=language,
            measures=measures,
            version=planner.kind.versions.scores,
        )
        cost = replace(ngram_cost(max(BASELINE_ORDERS), model.tokens), disk_mb=1)
        builder.add(spec, cost, f"{__package__}.measure:measure_baselines")
        scores_by_corpus[model.entry.corpus] = str(spec.outputs[0])
    return tuple(scores_by_corpus.items())


def add_fits(planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects) -> FitSpec:
    """Plan all fits of the models' effects, and return the main one."""
    default = planner.default_fit(
        effects,
        by=("language", "corpus") if effects.sets[0].language else ("corpus",),
        default=DEFAULT_FORMULA,
        unpooled=("region",),
        counts_seeds=True,
    )
    frequency_fits = {}
    if contrast.frequency:
        total, *by_language = frequency_columns(effects.counted)
        frequency_fits["frequency"] = replace(default, covariates=frequency_parts(total))
        frequency_fits["frequencies"] = replace(default, covariates=frequency_parts(*by_language))

    def with_suitable_data(fit: FitSpec) -> FitSpec:
        if _explains_measure(fit.formula, contrast):
            return replace(fit, data=str(effects.table("conditions")))
        return fit

    fits = planner.add_fits(default, frequency_fits, moved=with_suitable_data)
    main_fit = fits[""]
    if not contrast.fit.formula and CORPORA_FIT not in fits:
        add_corpus_differences(planner, main_fit, effects.models)
    return main_fit


def add_fits_without_effect(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects
) -> None:
    """Plan the study's own formulas, by default for each model and region apart."""
    by = ["label", "model", "region"]
    if effects.sets[0].language:
        by.insert(-1, "language")
    default = planner.default_fit(effects, by=tuple(by), pools_seeds=True)
    for name, settings in {"": contrast.fit, **contrast.fits}.items():
        fit = changed_fit(default, settings)
        if name:
            fit = replace(fit, name=f"{fit.name}-{name}", place=planner.place(f"fits.{name}"))
        if settings.formula:
            planner.add_fit(with_model_types_apart(fit, effects.models))


def _explains_measure(formula: str | None, contrast: Contrast) -> bool:
    """Say whether a formula's response is the measure in each condition, and not the effect."""
    if not formula:
        return False
    response = Formula(formula).response_columns
    return surprisal_column(contrast.measure) in response or contrast.measure in response
