"""Plans a reading-time experiment."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.core import Frozen
from simreader.core.formula import formula_columns
from simreader.core.specs import PlainlyNamedSpec, TableSpec
from simreader.experiments import Adaptation, Effects, ExperimentPlanner, Figure, Scores
from simreader.experiments.specs import MODEL_COLUMNS
from simreader.experiments.sweep.plan import add_adapted_scores
from simreader.experiments.wording import listed, measure_name
from simreader.stats.specs import Fit
from simreader.study.cost import JobCost

from .schema import ReadingTimes

BINARY = "The measure is 0 or 1, so its zeros were kept"
_COLUMNS = "regime reader sentence position tokens unknown surprisal"


def adaptive_name(measure: str) -> str:
    return "adaptive" if measure == "surprisal" else f"adaptive_{measure}"


class Materials(Frozen):
    """What readers read, and how long they took."""

    text: TableSpec
    times: TableSpec
    shift: int  # from the times' own word positions to those that are wanted


class ReadingScores(Scores):
    text: TableSpec
    adaptation: Adaptation | None
    trials: Materials | None  # given where the model follows each reader's own order
    by_passage: bool = False
    sweep: str | None = None  # the table whose choice is the rate

    label, rule, adapts = "reading", "adapt", True


class Regression(Frozen):
    """Which rows and columns a reading-time regression gets."""

    spillover: int
    frequency: str | None  # the text whose counts are used
    log_times: bool
    rows: str
    keep_edges: bool
    keep_unknown: bool
    keep_skipped: bool
    shortest: float | None
    longest: float | None
    measures: tuple[str, ...] = ()  # beside surprisal
    adapts: bool = True

    def lagged(self, *names: str) -> list[str]:
        lags = ["", *(f"_{lag}" for lag in range(1, self.spillover + 1))]
        return [name + lag for name in names for lag in lags]

    @property
    def scored(self) -> list[str]:
        """The columns that come from a model."""
        names = (
            [each, adaptive_name(each)][: 1 + self.adapts] for each in ("surprisal", *self.measures)
        )
        return [name for both in names for name in both]

    @property
    def baseline(self) -> list[str]:
        frequency = self.lagged("frequency") if self.frequency else []
        return ["position", *self.lagged("length"), *frequency]

    @property
    def predictors(self) -> list[str]:
        return [*self.baseline, *self.lagged(*self.scored)]

    @property
    def response(self) -> str:
        return "log_rt" if self.log_times else "rt"


class ReadingEffects(Effects):
    materials: Materials
    regression: Regression
    average: str
    required: tuple[str, ...] = ()  # the measures that a column of the times cannot stand for

    tables = (*Effects.tables, "perplexity", "words", "by-story")


class ReadingFigure(Figure):
    tables = ("side-by-side",)

    fits: tuple[tuple[str, str], ...]  # each one's name and table
    by: tuple[str, ...]
    scaled: tuple[str, ...]  # the z-scored columns


class Comparison(PlainlyNamedSpec):
    stage, task = "fit", f"{__package__}.comparison:compare_models"

    data: str
    formula: str  # the main fit's, whose terms that come from no model are the controls
    candidates: tuple[tuple[str, ...], ...]  # each measure's columns, with its spillover
    by: tuple[str, ...]
    where: tuple[tuple[str, tuple[str, ...]], ...]


def plan_reading_times(planner: ExperimentPlanner, experiment: ReadingTimes) -> None:
    planner = planner.among_readers_of("models", None)
    effects, cost = _add_effects(planner, experiment)
    regression = effects.regression

    def default(surprisals: list[str]) -> Fit:
        fixed = " + ".join([*regression.baseline, *surprisals])
        by_reader = f"1 + {fixed}" if experiment.random_slopes else "1"
        return planner.default_fit(
            effects,
            formula=f"{regression.response} ~ {fixed} + ({by_reader} | reader) + (1 | word)",
            without_readers=f"{regression.response} ~ {fixed} + (1 | word)",
            by=("label", "model"),
            reml=False,
            tests=tuple(surprisals),
        )

    measures = experiment.predictors
    adapted = [adaptive_name(each) for each in measures if experiment.adapt]
    plain, adaptive = regression.lagged(*measures), regression.lagged(*adapted)
    others = {"without-adaptive": default(plain)} if adapted else {}
    fits = planner.add_fits(default(plain + adaptive), others, cost)
    main, name = fits[""], f"{planner.name}.comparison"
    by = tuple(column for column in main.by if column not in MODEL_COLUMNS)
    named = formula_columns(str(main.formula))
    scored = (
        c
        for c in regression.scored
        if c in [*measures, *adapted] or set(regression.lagged(c)) & {*named}
    )
    candidates = tuple(tuple(regression.lagged(each)) for each in scored)
    terms = str(main.formula), candidates, by, main.where
    planner.builder.add(Comparison(main.study, name, main.notes, main.data, *terms), cost)
    planner.add_figure(effects, "perplexity", data=str(effects.table("perplexity")))
    names = listed(map(measure_name, measures))
    titles = {"without-adaptive": f"without adaptive {names}", "": f"with adaptive {names}"}
    if experiment.fit.formula or not adapted:
        titles = {"without-adaptive": f"default formula without adaptive {names}", "": "main fit"}
    if "without-adaptive" in experiment.fits:
        titles["without-adaptive"] = "without-adaptive"
    shown = tuple((title, str(fits[key].table())) for key, title in titles.items() if key in fits)
    fields: dict[str, Any] = {
        "data": shown[-1][1],
        "fits": shown,
        "by": main.by,
        "scaled": (*regression.predictors,),
    }
    planner.add_figure(effects, "", ReadingFigure, **fields)


def _add_effects(
    planner: ExperimentPlanner, experiment: ReadingTimes
) -> tuple[ReadingEffects, JobCost]:
    """With what a fit of them costs."""
    text = planner.table(experiment.text, "passages", "text")
    times = planner.table(experiment.times, "times", "times")
    columns = {"rt": experiment.measure} | dict(times.columns)
    times = replace(times, columns=tuple(sorted(columns.items())))
    materials = Materials(text, times, _shift(planner, experiment))
    trials = materials if experiment.order == "reader" and experiment.adapt else None
    by_passage = experiment.context == "passage"
    fields: dict[str, Any] = {"text": text, "trials": trials, "by_passage": by_passage}
    fields["measures"] = measures = planner.measures(*experiment.predictors)
    job = ReadingScores, _COLUMNS, (10_000 if trials else 1500) * (10 if by_passage else 1)
    if experiment.adapt:
        scores = add_adapted_scores(planner, experiment, *job, **fields)
    else:
        scores = planner.add_scores(*job, adaptation=None, **fields)
    counted, exclude = experiment.frequency, experiment.exclude
    regression = Regression(
        experiment.spillover,
        counted and str(planner.builder.text(planner.key("frequency"), counted).folder),
        experiment.log_times,
        experiment.rows,
        *(not exclude.edges, not exclude.unknown, not exclude.skipped),
        *(exclude.shorter_than, exclude.longer_than),
        measures,
        experiment.adapt,
    )
    # Natural Stories by reader is 50 MB of times, and the largest table that is known to be used.
    size = Path(times.file.path).stat().st_size / 5e7 if times.file.is_local else 0
    is_large = experiment.times.path == "naturalstories-readers"
    share = len(planner.models) * max(0.1, is_large, size)
    cost = JobCost(round(2000 + 3000 * share), 150 * share, 20 + 400 * share)
    fields = {"materials": materials, "regression": regression, "average": experiment.average}
    fields["required"] = tuple(each for each in measures if each in experiment.predictors)
    effects = planner.add_effects(ReadingEffects, "", cost, scores=scores, **fields)
    return effects, replace(cost, disk_mb=0)


def _shift(planner: ExperimentPlanner, experiment: ReadingTimes) -> int:
    """A time at zone z in Natural Stories' alignment of 2021 is at z + 1 in that of 2025."""
    if experiment.text.path != "naturalstories":
        if "alignment" in experiment.model_fields_set or experiment.times.alignment:
            raise planner.error("alignment", "only Natural Stories has alignments")
        return 0
    is_old = experiment.times.path == "naturalstories-means"
    given = 2021 if is_old else experiment.times.alignment or 2025
    return (experiment.alignment > given) - (experiment.alignment < given)
