"""The jobs of a trial-order experiment: their specs, and how they are planned."""

from dataclasses import replace

from simreader.core import Frozen
from simreader.experiments import Adaptation, Effects, ExperimentPlanner, Scores, TableSpec
from simreader.experiments.base.rate_choice.plan import add_adapted_scores

from .schema import TrialOrder

FILLER = "filler"  # the condition of the sentences that are read but not measured

_SCORE_COLUMNS = "model list trial order item condition words surprisal unknown_words each_word"
_RANDOM_EFFECTS = "(ambiguity * log_order || item) + (1 | list)"
# Planning does not read the items, so the cost is estimated for four lists of 120 sentences.
_USUAL_SENTENCES_IN_AN_ORDER = 480


class Lists(Frozen):
    """These settings decide the lists that the models read, and which words are measured."""

    stimuli: TableSpec
    conditions: tuple[str, str]  # the ambiguous one, and the other
    orders: int
    seed: int
    region: int  # its length in words


class TrialOrderScores(Scores):
    """In this job one model reads every list, and adapts after each sentence."""

    label = "trials"
    rule = "adapt"
    adapts = True

    lists: Lists
    adaptation: Adaptation
    sweep: str | None = None  # the table whose choice is the rate


class TrialOrderEffects(Effects):
    """The job with this spec corrects the scores for trial number, and works out the penalties."""

    tables = (*Effects.tables, "penalties", "words")

    lists: Lists
    keep_unknown: bool


def plan_trial_order(planner: ExperimentPlanner, experiment: TrialOrder) -> None:
    """Plan the experiment's scores, effects, fits and figure, and the audit of its items."""
    planner = planner.among_readers_of("models", None)
    stimuli = planner.table(experiment.stimuli, "stimuli", "stimuli")
    ambiguous, unambiguous = experiment.conditions
    lists = Lists(
        stimuli=stimuli,
        conditions=(ambiguous, unambiguous),
        orders=experiment.orders,
        seed=experiment.seed,
        region=experiment.region,
    )
    measures = planner.measures(experiment.measure)
    sentences_read = _USUAL_SENTENCES_IN_AN_ORDER * experiment.orders
    scores = add_adapted_scores(
        planner,
        experiment,
        TrialOrderScores,
        _SCORE_COLUMNS,
        sentences_read,
        lists=lists,
        measures=measures,
    )
    effects = planner.add_effects(
        TrialOrderEffects,
        lists=lists,
        scores=scores,
        keep_unknown=experiment.unknown == "keep",
        measures=measures,
        measure=experiment.measure,
    )
    _add_fits(planner, effects)
    planner.add_audit({"": stimuli}, lists.conditions, filler=FILLER)
    planner.add_figure(effects)


def _add_fits(planner: ExperimentPlanner, effects: TrialOrderEffects) -> None:
    """Plan the fit of the penalty's change with order, and that of each condition's own slope."""
    main_fit = planner.default_fit(
        effects,
        formula=f"residual ~ ambiguity * log_order + {_RANDOM_EFFECTS}",
        by=("label", "model"),
        pools_seeds=True,
    )
    slopes_formula = f"residual ~ 0 + condition + condition:log_order + {_RANDOM_EFFECTS}"
    planner.add_fits(main_fit, {"slopes": replace(main_fit, formula=slopes_formula)})
