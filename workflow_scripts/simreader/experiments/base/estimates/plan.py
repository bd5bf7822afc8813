"""Plans an experiment's table of estimates, and the figure that draws its findings."""

from pathlib import Path
from typing import Any, ClassVar

from simreader.core.model_specs import ModelEntry
from simreader.core.source_code import code_matching
from simreader.core.specs import InputFile, PlainlyNamedSpec
from simreader.experiments.base.estimates.columns import ESTIMATES
from simreader.experiments.base.planner import ExperimentPlanner
from simreader.experiments.base.specs import Effects
from simreader.figures.labels import Look, look_of
from simreader.figures.specs import Figure
from simreader.planning.cost import JobCost
from simreader.planning.plan import job_id
from simreader.stats.specs import FitSpec


class Estimates(PlainlyNamedSpec):
    """A job with such a spec answers an experiment's questions from its saved fits.

    Attributes:
        package: The name under which the experiment's kind is imported.
        settings: The experiment's section of the study file, with its defaults filled in.
        look: The study's names for things, from which the statements are worded.
        labels: Further columns of the experiment's tables that hold text.
        models: The models that took part.
        fits: The experiment's fits.
        inputs: All files that the experiment's effects and fits write.
        code: The source files whose content is hashed.
    """

    step = "estimates"
    driver = "simreader.experiments.base.estimates.table:write_estimates"
    tables = (ESTIMATES,)
    # An edit of any of these answers the questions again, as does one of the kind's files.
    shared_code: ClassVar[tuple[str, ...]] = (
        "experiments/base/findings.py",
        "experiments/base/estimates/*.py",
        "stats/*.py",
        "stats/R/**/*.R",
        *Figure.shared_code,
    )

    package: str
    settings: dict[str, Any]
    look: Look
    labels: tuple[str, ...]
    models: tuple[ModelEntry, ...]
    fits: tuple[FitSpec, ...]
    inputs: tuple[str, ...]
    code: tuple[InputFile, ...]

    @property
    def script(self) -> Path:
        """Return the R script that gives the table again without simreader."""
        return self.table(ESTIMATES).with_suffix(".R")

    @property
    def sources(self) -> Path:
        """Return the file that lists, under `columns`, what the script reads of each table."""
        return self.table(ESTIMATES).with_suffix(".json")

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the table, the script, and the list of what that reads."""
        return (*super().outputs, self.script, self.sources)


def add_estimates(planner: ExperimentPlanner) -> str:
    """Plan the table of estimates and its figure if that is still to do, and return its path.

    This is done for every experiment once its kind has been planned. A kind whose own figures read
    the table calls it sooner, after its last fit.
    """
    builder = planner.builder
    name = planner.name
    specs = [spec for spec in builder.plainly_named_specs if spec.name.partition(".")[0] == name]
    if planned := [spec for spec in specs if isinstance(spec, Estimates)]:
        return str(planned[0].table(ESTIMATES))
    fits = tuple(spec for spec in specs if isinstance(spec, FitSpec))
    sources = [spec for spec in specs if spec.step in ("effects", "fit")]
    inputs = tuple(str(path) for spec in sources for path in spec.outputs)
    effects = [spec for spec in specs if isinstance(spec, Effects)]
    models = effects[0].models if effects else ()
    estimates = Estimates(
        study=builder.study.name,
        name=name,
        notes=builder.notes_of(inputs),
        package=planner.kind.package,
        settings=planner.experiment.model_dump(),
        look=look_of(builder.study, models, planner.experiment.figure),
        labels=tuple(sorted({label for spec in sources for label in getattr(spec, "labels", ())})),
        models=models,
        fits=fits,
        inputs=inputs,
        code=planner.kind.step_code(Estimates.shared_code),
    )
    builder.add(estimates, _cost(planner, fits), task=planner.kind.findings_task)
    if fits or planner.kind.states_findings:
        _add_figure(planner, estimates)
    return str(estimates.table(ESTIMATES))


def _cost(planner: ExperimentPlanner, fits: tuple[FitSpec, ...]) -> JobCost:
    """Return the cost of rebuilding the fits one by one, which is far less than their search."""
    costs = [planner.builder.jobs[job_id(fit.step, fit.name)].cost for fit in fits]
    return JobCost(
        memory_mb=max(cost.memory_mb for cost in [JobCost(), *costs]),
        seconds=10 + sum(cost.seconds for cost in costs) / 4,
    )


def _add_figure(planner: ExperimentPlanner, estimates: Estimates) -> None:
    figure = Figure(
        study=estimates.study,
        name=f"{estimates.name}.{ESTIMATES}",
        notes=estimates.notes,
        data=str(estimates.table(ESTIMATES)),
        title=f"{planner.title}: the estimates",
        code=code_matching(["experiments/base/estimates/*.py", *Figure.shared_code]),
        look=estimates.look,
        labels=(*estimates.labels, "planted"),
    )
    planner.builder.add(figure, task="simreader.experiments.base.estimates.figure:draw")
