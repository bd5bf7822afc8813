"""The jobs of a priming experiment: their specs, and how they are planned."""

from dataclasses import replace
from functools import partial

from simreader.core.model_specs import TextSpec
from simreader.core.specs import InputFile
from simreader.experiments import Effects, ExperimentPlanner, Scores, TableSpec
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from .fits import usual_fits
from .schema import ALL_GROUPS, Priming

_SCORE_COLUMNS = "model prime sample rate test item tokens word_count while_adapting surprisal"


class PrimingScores(Scores):
    """In this job one model adapts to one structure, at each rate, and is then tested."""

    label = "priming"
    rule = "adapt"
    adapts = True

    compared: tuple[str, ...]  # the folders of all models, which must know every sampled word
    stimuli: TableSpec
    structures: tuple[str, str]  # the primed one, and the other
    fillers: str  # the folder of a prepared text
    sizes: tuple[int, int]  # the numbers of primes and of fillers
    rates: tuple[float, ...]
    carry_gradients: bool
    samples: int
    seed: int
    targets: TableSpec | None = None
    target_language: str | None = None
    raw_fillers: tuple[InputFile, ...] = ()  # the fillers' sources, for a model of raw text

    @property
    def primed_structure(self) -> str:
        """Return the structure that the model adapts to."""
        return self.structures[0]

    @property
    def prime_count(self) -> int:
        """Return the number of primes in a sample, which is also that of each test's sentences."""
        return self.sizes[0]

    @property
    def filler_count(self) -> int:
        """Return the number of fillers that a sample's primes are shuffled into."""
        return self.sizes[1]


class PrimingEffects(Effects):
    """The job with this spec sets each test's scores against rate 0, and against their control."""

    labels = ("prime",)
    tables = (*Effects.tables, "items", "priming")

    stimuli: TableSpec
    structures: tuple[str, str]
    targets: TableSpec | None = None


def plan_priming(planner: ExperimentPlanner, experiment: Priming) -> None:
    """Plan the scores, effects, fits and figures of the models that can read the items."""
    targets = None
    if experiment.targets:
        targets = planner.table(experiment.targets, "datives", "targets")
    stimuli = planner.table(experiment.stimuli, "datives", "stimuli")
    languages = dict.fromkeys([experiment.stimuli.language, experiment.target_language])
    planner = planner.among_readers_of("stimuli", *languages)
    _check_groups_of_fillers(planner, experiment)

    scores = _add_scores(planner, experiment, stimuli, targets)
    effects = planner.add_effects(
        PrimingEffects,
        scores=scores,
        stimuli=stimuli,
        targets=targets,
        structures=tuple(experiment.conditions),
        measure=experiment.measure,
        measures=planner.measures(experiment.measure),
    )
    _add_fits(planner, experiment, effects)
    estimates = add_estimates(planner)
    planner.add_figure(effects, estimates=estimates)
    if targets:
        planner.add_figure(effects, "transfer", estimates=estimates)


def _check_groups_of_fillers(planner: ExperimentPlanner, experiment: Priming) -> None:
    """Refuse fillers for a group that is not among the experiment's models."""
    for group in experiment.fillers:
        if group != ALL_GROUPS:
            key = planner.key("fillers", group)
            planner.builder.file.require(key, group, experiment.models, "group of its `models`")


def _filler_text(planner: ExperimentPlanner, experiment: Priming, group: str) -> TextSpec:
    name = experiment.fillers.get(group, experiment.fillers.get(ALL_GROUPS))
    if not name:
        raise planner.error("fillers", f"no text is named for the group '{group}'")
    return planner.builder.text(planner.key("fillers"), name)


def _add_scores(
    planner: ExperimentPlanner, experiment: Priming, stimuli: TableSpec, targets: TableSpec | None
) -> tuple[str, ...]:
    """Plan a job for each model and each primed structure, and return their tables' paths."""
    first, second = experiment.conditions
    compared = tuple(sorted(model.entry.folder for model in planner.models))
    sentences_in_sample = experiment.primes + experiment.filler_sentences
    sentences_read = sentences_in_sample * len(experiment.rates) * experiment.samples
    scores: list[str] = []
    for model in planner.models:
        filler_text = _filler_text(planner, experiment, model.entry.group)
        planner_of_model = replace(planner, listed=[model])
        for structures in [(first, second), (second, first)]:
            scores += planner_of_model.add_scores(
                PrimingScores,
                _SCORE_COLUMNS,
                sentences_read,
                compared=compared,
                stimuli=stimuli,
                language=experiment.stimuli.language,
                targets=targets,
                target_language=experiment.target_language,
                structures=structures,
                fillers=str(filler_text.folder),
                raw_fillers=filler_text.sources if model.is_pretrained else (),
                sizes=(experiment.primes, experiment.filler_sentences),
                rates=tuple(sorted({0.0, *experiment.rates})),
                carry_gradients=experiment.carry_gradients,
                samples=experiment.samples,
                seed=experiment.seed,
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
    # A formula of the study's is fitted to the tests' means, unless the fit names `item`.
    if fit.formula and "item" not in [*Formula(fit.formula).columns, *fit.by]:
        return replace(fit, data=str(effects.table("effects")))
    # The table `priming` holds means over the two structures, and so has no column `prime`.
    if "prime" in fit.by or "prime" in dict(fit.where):
        return replace(fit, data=str(effects.table("items")))
    return fit
