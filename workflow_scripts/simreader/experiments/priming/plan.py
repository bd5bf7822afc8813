"""The jobs of a priming experiment are planned here."""

from dataclasses import replace
from functools import partial

from simreader.core.model_specs import TextSpec
from simreader.experiments import ExperimentPlanner
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.stats.formula import columns_of_formula
from simreader.stats.specs import FitSpec

from .design import ADAPTATION_COLUMNS
from .fits import usual_fits
from .patterns import ItemFiles, conditions_in_paths, find_item_files
from .schema import ALL_GROUPS, Priming
from .specs import MatrixFigure, PrimingEffects, PrimingScores

_SCORE_COLUMNS = (
    "model prime sample rate test tested item tokens word_count while_adapting surprisal"
)


def plan_priming(planner: ExperimentPlanner, experiment: Priming) -> None:
    """Plan the scores, effects, fits and figures of the models that can read the items."""
    _refuse_keys_without_effect(planner, experiment)
    targets = None
    if experiment.targets:
        targets = find_item_files(planner, experiment.targets, "targets")
    stimuli = find_item_files(planner, experiment.stimuli, "stimuli")
    structures = experiment.structures or _structures_in_paths(planner, stimuli)
    languages = dict.fromkeys([experiment.stimuli.language, experiment.target_language])
    planner = planner.among_readers_of("stimuli", *languages)
    _check_groups_of_fillers(planner, experiment)

    effects = planner.add_effects(
        PrimingEffects,
        scores=_add_scores(planner, experiment, structures, stimuli, targets),
        stimuli=stimuli,
        targets=targets,
        structures=structures,
        has_given_lists=experiment.has_given_lists,
        matrix=experiment.has_matrix,
        measure=experiment.measure,
        measures=planner.measures(experiment.measure),
    )
    _add_fits(planner, experiment, effects)
    estimates = add_estimates(planner)
    if experiment.has_matrix:
        planner.add_figure(
            effects,
            "matrix",
            MatrixFigure,
            data=estimates,
            title=f"{planner.title}: adapted against tested structure",
            structures=structures,
        )
    planner.add_figure(effects, estimates=estimates)
    if targets:
        planner.add_figure(effects, "transfer", estimates=estimates)


def _refuse_keys_without_effect(planner: ExperimentPlanner, experiment: Priming) -> None:
    given_keys = experiment.model_fields_set
    if "filler_sentences" in given_keys and experiment.filler_sentences and not experiment.fillers:
        raise planner.error("filler_sentences", "name the text to draw them from, with `fillers`")
    for key in ("primes", "samples"):
        if key in given_keys and experiment.has_given_lists:
            message = "given lists are read whole. Remove this key, or set `lists: sampled`"
            raise planner.error(key, message)


def _structures_in_paths(planner: ExperimentPlanner, stimuli: ItemFiles) -> tuple[str, ...]:
    structures = conditions_in_paths(stimuli)
    if len(structures) < 2:
        present = f"only '{structures[0]}'" if structures else "none"
        raise planner.error(
            "stimuli", f"priming needs two structures, and the files have {present}"
        )
    return tuple(structures)


def _check_groups_of_fillers(planner: ExperimentPlanner, experiment: Priming) -> None:
    """Refuse fillers for a group that is not among the experiment's models."""
    for group in experiment.fillers:
        if group != ALL_GROUPS:
            key = planner.key("fillers", group)
            planner.builder.file.require(key, group, experiment.models, "group of its `models`")


def _filler_text(planner: ExperimentPlanner, experiment: Priming, group: str) -> TextSpec | None:
    if not experiment.fillers:
        return None
    name = experiment.fillers.get(group, experiment.fillers.get(ALL_GROUPS))
    if not name:
        raise planner.error("fillers", f"no text is named for the group '{group}'")
    text = planner.builder.text(planner.key("fillers"), name)
    return text if experiment.filler_count else None


def _add_scores(
    planner: ExperimentPlanner,
    experiment: Priming,
    structures: tuple[str, ...],
    stimuli: ItemFiles,
    targets: ItemFiles | None,
) -> tuple[str, ...]:
    """Plan a job for each model and each primed structure, and return their tables' paths."""
    compared = []
    if experiment.unknown == "drop":
        # A Hugging Face model knows every word.
        compared = [model.entry.folder for model in planner.models if not model.is_pretrained]
    # Given lists are read only by the jobs, so their cost is taken to be that of the usual samples.
    sentences_in_sample = experiment.primes + experiment.filler_count
    sentences_read = sentences_in_sample * len(experiment.rates) * experiment.samples
    scores: list[str] = []
    for model in planner.models:
        filler_text = _filler_text(planner, experiment, model.entry.group)
        planner_of_model = replace(planner, listed=[model])
        for primed in structures:
            scores += planner_of_model.add_scores(
                PrimingScores,
                f"{_SCORE_COLUMNS} per_word" if experiment.has_matrix else _SCORE_COLUMNS,
                sentences_read,
                compared=tuple(sorted(compared)),
                stimuli=stimuli,
                language=experiment.stimuli.language,
                targets=targets,
                target_language=experiment.target_language,
                structures=(primed, *(other for other in structures if other != primed)),
                fillers=str(filler_text.folder) if filler_text else None,
                raw_fillers=filler_text.sources if filler_text and model.is_pretrained else (),
                sizes=(experiment.primes, experiment.filler_count),
                rates=tuple(sorted({0.0, *experiment.rates})),
                carry_gradients=experiment.carry_gradients,
                samples=experiment.samples,
                seed=experiment.seed,
                has_given_lists=experiment.has_given_lists,
                matrix=experiment.has_matrix,
                measure=experiment.measure,
                measures=planner.measures(experiment.measure),
            )
    return tuple(scores)


def _add_fits(planner: ExperimentPlanner, experiment: Priming, effects: PrimingEffects) -> None:
    """Plan the main fit, which is of the change from rate 0, and the further ones."""
    others = usual_fits(experiment, planner.default_fit(effects), effects.table)
    main = others["change"]
    # If the study's formula takes over the main fit, the usual one is kept under its name.
    if not experiment.fit.formula:
        del others["change"]
    planner.add_fits(main, others, moved=partial(_with_suitable_table, effects))


def _with_suitable_table(effects: PrimingEffects, fit: FitSpec) -> FitSpec:
    """Give a fit the table that its formula and its grouping call for."""
    in_formula = set(columns_of_formula(fit.formula))
    adaptation = str(effects.table("adaptation"))
    if fit.data == adaptation:
        return fit
    if in_formula & set(ADAPTATION_COLUMNS):
        # Here a fit for each test would part the matrix's diagonal from the other cells.
        by = tuple(column for column in fit.by if column != "test")
        return replace(fit, data=adaptation, by=by) if effects.matrix else fit
    named = {*in_formula, *fit.by, *dict(fit.where)}
    # A formula of the study's is fitted to the tests' means, unless the fit names what they lack.
    if fit.formula and "item" not in {*in_formula, *fit.by} and "tested" not in named:
        return replace(fit, data=str(effects.table("effects")))
    # The table `priming` holds means over the structures, and so has no columns for them.
    if named & {"prime", "tested"}:
        return replace(fit, data=str(effects.table("items")))
    return fit
