"""Plans the taking of test suites."""

from pathlib import Path
from typing import Any

from simreader.core.specs import InputFile
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores
from simreader.stats.specs import BY_RESPONSE, FitSpec

from .schema import Suites

TIE = "tie"  # among the 0s and 1s of an item's predictions


class SuiteScores(Scores):
    suites: tuple[InputFile, ...]
    items: int | None
    names: tuple[str, ...]  # of the files, since pairs without a `UID` are called after theirs
    first_line: str | None

    label, rule = "suites", "adapt"


class SuiteEffects(Effects):
    suites: tuple[InputFile, ...]
    first_line: str | None
    keep_unknown: bool

    tables = (*Effects.tables, "predictions", "coverage")


class SuiteFigure(Figure):
    """The figure of accuracies, which always come from the default fit."""

    default_fit: FitSpec
    fitted: str | None  # that fit's table, unless the study makes another in its place


def plan_suites(planner: ExperimentPlanner, experiment: Suites) -> None:
    planner = planner.among_readers_of("models", None)
    keys = {name: planner.key("suites", index) for index, name in enumerate(experiment.suites)}
    files = sum(
        (planner.builder.find_source(key, name, "suites").files for name, key in keys.items()), ()
    )
    names = tuple(Path(file.path).name for file in files)
    both: dict[str, Any] = experiment.model_dump(include={"measure", "first_line"}) | {
        "suites": files
    }
    sentences = 140 * (experiment.items or 1000)  # as if all of BLiMP
    columns = "model suite item correct unknown_words held"
    scores = planner.add_scores(
        SuiteScores, columns, sentences, items=experiment.items, names=names, **both
    )
    keep = experiment.unknown == "keep"
    effects = planner.add_effects(SuiteEffects, scores=scores, keep_unknown=keep, **both)
    default = planner.default_fit(
        effects,
        formula="correct ~ 1",
        by=("label", "model", "suite"),
        chance="chance",
        family=BY_RESPONSE,
        pools_seeds=True,
    )
    main = planner.add_fits(default)[""]
    fitted = str(main.table()) if main == default else None
    planner.add_figure(effects, "", SuiteFigure, default_fit=default, fitted=fitted)
