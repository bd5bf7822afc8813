"""Plans the taking of test suites."""

from pathlib import Path

from simreader.core.specs import InputFile
from simreader.experiments import Effects, ExperimentPlanner, Scores

from .schema import Suites


class SuiteScores(Scores):
    suites: tuple[InputFile, ...]
    items: int | None
    names: tuple[str, ...]  # of the files, since pairs without a `UID` are called after theirs

    label, rule = "suites", "adapt"


class SuiteEffects(Effects):
    suites: tuple[InputFile, ...]
    keep_unknown: bool


def plan_suites(planner: ExperimentPlanner, experiment: Suites) -> None:
    planner = planner.among_readers_of("models", None)
    keys = {name: planner.key("suites", index) for index, name in enumerate(experiment.suites)}
    files = sum((planner.builder.find(key, name, "suites").files for name, key in keys.items()), ())
    names = tuple(Path(file.path).name for file in files)
    fields = {
        "suites": files,
        "items": experiment.items,
        "names": names,
        "measure": experiment.measure,
    }
    sentences = 140 * (experiment.items or 1000)  # as if all of BLiMP
    columns = "model suite item correct unknown_words"
    scores = planner.add_scores(SuiteScores, columns, sentences, **fields)
    keep = experiment.unknown == "keep"
    effects = planner.add_effects(
        SuiteEffects, suites=files, scores=scores, keep_unknown=keep, measure=experiment.measure
    )
    by = ("label", "model", "suite")
    planner.add_fits(planner.default_fit(effects, formula="correct ~ 1", by=by))
    planner.add_figure(effects)
