"""The jobs of an experiment with test suites: their specs, and how they are planned."""

from pathlib import Path

from simreader.core.specs import InputFile
from simreader.experiments import Effects, ExperimentPlanner, Figure, Scores
from simreader.stats.specs import BY_RESPONSE, FitSpec

from .schema import Suites

# The scores' column `held` has one of these words for each of an item's predictions.
HELD = "1"
FAILED = "0"
TIE = "tie"

_SCORE_COLUMNS = "model suite item correct unknown_words held"
# Planning does not read the suites, so the cost is estimated for about the size of BLiMP.
_USUAL_SUITES = 70
_USUAL_PAIRS_IN_A_SUITE = 1000


class SuiteScores(Scores):
    """In this job one model reads the suites' items, and their predictions are judged."""

    label = "suites"
    rule = "adapt"  # Nothing adapts, but this rule gets a GPU.

    suites: tuple[InputFile, ...]
    items: int | None  # the most to take of each suite
    # The files' names enter the hash, since pairs without a `UID` are called after their file.
    names: tuple[str, ...]
    first_line: str | None


class SuiteEffects(Effects):
    """The job with this spec gathers the answers, and counts the items that were not judged."""

    tables = (*Effects.tables, "predictions", "coverage")

    suites: tuple[InputFile, ...]
    first_line: str | None
    keep_unknown: bool


class SuiteFigure(Figure):
    """The suites' figure shows accuracies, which always come from the default fit."""

    default_fit: FitSpec
    fitted: str | None  # that fit's table, unless the study makes another in its place


def plan_suites(planner: ExperimentPlanner, experiment: Suites) -> None:
    """Plan the experiment's scores, effects, fits and figure."""
    planner = planner.among_readers_of("models", None)
    files = _find_files(planner, experiment)
    pairs_in_a_suite = experiment.items or _USUAL_PAIRS_IN_A_SUITE
    sentences_read = 2 * pairs_in_a_suite * _USUAL_SUITES
    scores = planner.add_scores(
        SuiteScores,
        _SCORE_COLUMNS,
        sentences_read,
        suites=files,
        names=tuple(Path(file.path).name for file in files),
        items=experiment.items,
        first_line=experiment.first_line,
        measure=experiment.measure,
    )
    effects = planner.add_effects(
        SuiteEffects,
        scores=scores,
        suites=files,
        first_line=experiment.first_line,
        keep_unknown=experiment.unknown == "keep",
        measure=experiment.measure,
    )
    default_fit = planner.default_fit(
        effects,
        formula="correct ~ 1",
        by=("label", "model", "suite"),
        chance="chance",
        family=BY_RESPONSE,
        pools_seeds=True,
    )
    main_fit = planner.add_fits(default_fit)[""]
    fitted = str(main_fit.table()) if main_fit == default_fit else None
    planner.add_figure(effects, "", SuiteFigure, default_fit=default_fit, fitted=fitted)


def _find_files(planner: ExperimentPlanner, experiment: Suites) -> tuple[InputFile, ...]:
    files: list[InputFile] = []
    for index, name in enumerate(experiment.suites):
        source = planner.builder.find_source(planner.key("suites", index), name, "suites")
        files.extend(source.files)
    return tuple(files)
