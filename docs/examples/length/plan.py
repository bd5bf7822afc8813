"""Plans the experiment's jobs. Every run loads this file, so it imports nothing slow."""

from simreader.experiments import Effects, ExperimentPlanner, Scores, TableSpec

from .schema import Length


class LengthScores(Scores):
    """The spec tells `measure` what to read. If a field changes, the models read again."""

    sentences: TableSpec


def plan_length(planner: ExperimentPlanner, experiment: Length) -> None:
    """Add the scores, the table of effects, its fits and its figure to the plan."""
    # The table holds stimuli, and a message about it will point at the key `sentences`.
    table = planner.table(experiment.sentences, "stimuli", "sentences")
    columns = "model item length surprisal"
    scores = planner.add_scores(LengthScores, columns, sentences=table)
    effects = planner.add_effects(Effects, scores=scores)

    # A study can change this default with the key `fit`, and add further fits with `fits`.
    fit = planner.default_fit(effects, formula="surprisal ~ length", by=("model",))
    planner.add_fits(fit)
    planner.add_figure(effects)
