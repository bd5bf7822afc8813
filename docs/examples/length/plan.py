from simreader.experiments import Effects, ExperimentPlanner, Scores, TableSpec

from .schema import Length


class LengthScores(Scores):
    sentences: TableSpec


def plan_length(planner: ExperimentPlanner, experiment: Length) -> None:
    table = planner.table(experiment.sentences, "stimuli", "sentences")
    scores = planner.add_scores(LengthScores, "model item length surprisal", sentences=table)
    effects = planner.add_effects(Effects, scores=scores)
    planner.add_fits(planner.default_fit(effects, formula="surprisal ~ length", by=("model",)))
    planner.add_figure(effects)
