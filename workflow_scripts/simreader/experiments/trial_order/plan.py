"""Plans a trial-order experiment."""

from simreader.core import Frozen
from simreader.experiments import Adaptation, Effects, ExperimentPlanner, Scores, TableSpec
from simreader.experiments.base.rate_choice.plan import add_adapted_scores
from simreader.stats.specs import FitSpec

from .schema import TrialOrder

FILLER = "filler"


class Lists(Frozen):
    stimuli: TableSpec
    conditions: tuple[str, str]  # the ambiguous one, and the other
    orders: int
    seed: int
    region: int


class TrialOrderScores(Scores):
    lists: Lists
    adaptation: Adaptation
    sweep: str | None = None  # the table whose choice is the rate

    label, rule, adapts = "trials", "adapt", True


class TrialOrderEffects(Effects):
    lists: Lists
    keep_unknown: bool

    tables = (*Effects.tables, "penalties", "words")


def plan_trial_order(planner: ExperimentPlanner, experiment: TrialOrder) -> None:
    planner = planner.among_readers_of("models", None)
    sheet = planner.table(experiment.stimuli, "stimuli", "stimuli")
    ambiguous, other = experiment.conditions
    lists = Lists(
        stimuli=sheet,
        conditions=(ambiguous, other),
        orders=experiment.orders,
        seed=experiment.seed,
        region=experiment.region,
    )
    columns = "model list trial order item condition words surprisal unknown_words each_word"
    measures, sentences = planner.measures(experiment.measure), 480 * experiment.orders
    scores = add_adapted_scores(
        planner, experiment, TrialOrderScores, columns, sentences, lists=lists, measures=measures
    )
    keep = experiment.unknown == "keep"
    effects = planner.add_effects(
        TrialOrderEffects,
        lists=lists,
        scores=scores,
        keep_unknown=keep,
        measures=measures,
        measure=experiment.measure,
    )

    def default(fixed: str) -> FitSpec:
        formula = f"residual ~ {fixed} + (ambiguity * log_order || item) + (1 | list)"
        return planner.default_fit(
            effects, formula=formula, by=("label", "model"), pools_seeds=True
        )

    slopes = default("0 + condition + condition:log_order")
    planner.add_fits(default("ambiguity * log_order"), {"slopes": slopes})
    planner.add_audit({"": sheet}, lists.conditions, FILLER)
    planner.add_figure(effects)
