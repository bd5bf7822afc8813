"""Plans what sums up a whole study: its models' tables, the scorecard and the report."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from simreader.core import RESULTS, Frozen
from simreader.core.model_specs import ModelEntry, Training
from simreader.core.specs import InputFile, PlainlyNamedSpec, TableSpec, code_files
from simreader.corpora.registry import RESOURCES, registry
from simreader.experiments.base.kind import SHARED_DRAWING, Kind
from simreader.experiments.base.specs import COMPETENCE, Effects, Figure
from simreader.figures.labels import Look, look_of
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.stats.specs import Fit

# Tables with a row for each observation, which are for R and not for reading
_DATA = (
    "effects", "surprisals", "words", "counts", "penalties", "curves", "side-by-side", "by-story",
    "conditions", "residuals", "scales", "curve", "matrix", "by-model", "items",
    "priming",
)  # fmt: skip
_HERE = Path(__file__).parent
_FINDINGS = _HERE.parent / "experiments/base/findings.py"


class Summary(PlainlyNamedSpec):
    stage, task = "summary", "simreader.report.summary:summarise"
    tables = ("", "corpora", "curves")

    models: tuple[ModelEntry, ...]


class Scorecard(PlainlyNamedSpec):
    stage, task = "scorecard", "simreader.scorecard.table:write_scorecard"

    claims: tuple[TableSpec, ...]
    evidence: tuple[str, ...]  # all the tables that a claim can name
    is_generated: bool


class Chapter(Frozen):
    name: str
    title: str
    figures: tuple[str, ...]  # their SVG files
    tables: tuple[str, ...]
    look: Look = Look()
    words: str | None = None  # the table of its sentences' words
    fits: tuple[Fit, ...] = ()
    labels: tuple[str, ...] = ()  # its tables' further columns of text
    models: tuple[ModelEntry, ...] = ()


class Report(PlainlyNamedSpec):
    stage, task = "report", "simreader.report.page:write_report"

    settings: dict[str, Any]  # the study, with its defaults filled in
    groups: tuple[str, ...]  # in the study's order, which the methods follow
    chapters: tuple[Chapter, ...]
    models: tuple[str, ...]
    sources: tuple[str, ...]  # names in the registry
    code: tuple[InputFile, ...]
    plugins: dict[str, str] = field(compare=False)

    @property
    def outputs(self) -> tuple[Path, ...]:
        tables = (Path(table) for chapter in self.chapters for table in chapter.tables)
        return (RESULTS / self.study / "report.html", *(t.with_suffix(".tex") for t in tables))


def plan_summary(builder: PlanBuilder, models: list[PlannedModel]) -> None:
    entries = tuple(model.entry for model in models)
    study, notes = builder.study.name, builder.notes_of(entries)
    data = str(builder.add(Summary(study, "models", notes, entries)).table("curves"))
    if any(isinstance(model.spec, Training) for model in models):
        code = code_files(_HERE / "curves.py", *SHARED_DRAWING)
        curves = Figure(
            study,
            "models.curves",
            notes,
            data,
            "Training curves",
            code=code,
            look=look_of(builder.study, entries),
        )
        builder.add(curves, task="simreader.report.curves:draw")


def plan_report(
    builder: PlanBuilder,
    models: list[PlannedModel],
    kinds: Mapping[str, Kind],
    plugins: dict[str, str],
) -> None:
    study, results = builder.study, list(builder.named)
    notes = builder.notes_of(results)
    titles = {"models": "Models"} | {n: each.title or n for n, each in study.experiments.items()}
    chapters = [
        _chapter(
            builder, name, title, [spec for spec in results if spec.name.split(".")[0] == name]
        )
        for name, title in titles.items()
    ]
    if study.scorecard:
        chapters.insert(0, _chapter(builder, "", "Scorecard", [_add_scorecard(builder, notes)]))
    pages = [*sorted(_HERE.glob("*.py")), *sorted((RESOURCES / "report").glob("[!.]*"))]
    used = sorted({each.type for each in study.experiments.values()})
    settings = study.model_dump(exclude={"compute", "plugins", "custom_rules", "custom_targets"})
    code = sum(
        (kinds[name].code("report") for name in used),
        code_files(*pages, _FINDINGS, *SHARED_DRAWING),
    )
    folders = tuple(sorted({model.entry.folder for model in models}))
    parts = tuple(study.models), tuple(chapters), folders, tuple(sorted(builder.sources))
    builder.add(Report(study.name, "page", notes, settings, *parts, code, plugins))


def _chapter(builder: PlanBuilder, name: str, title: str, specs: list[PlainlyNamedSpec]) -> Chapter:
    own = getattr(builder.study.experiments.get(name), "figure", None)
    figures = (str(spec.file("svg")) for spec in specs if isinstance(spec, Figure))
    tables = (table for table in _tables(specs) if table.split(".")[-2] not in _DATA)
    models = next((spec.models for spec in specs if isinstance(spec, Effects)), ())
    look = look_of(builder.study, models, own)
    words = next((table for table in _tables(specs) if table.endswith(".words.tsv")), None)
    fits = tuple(spec for spec in specs if isinstance(spec, Fit))
    labels = tuple(sorted({label for spec in specs for label in getattr(spec, "labels", ())}))
    return Chapter(name, title, tuple(figures), tuple(tables), look, words, fits, labels, models)


def _add_scorecard(builder: PlanBuilder, notes: tuple[str, ...]) -> Scorecard:
    files = enumerate(builder.study.scorecard or ())
    claims = tuple(builder.table(("scorecard", index), table, "claims") for index, table in files)
    tables = tuple(sorted(_tables(spec for spec in builder.named if not isinstance(spec, Figure))))
    is_generated = any(e.generator_version and e.note in notes for e in registry().values())
    return builder.add(
        Scorecard(builder.study.name, "scorecard", notes, claims, tables, is_generated)
    )


def _tables(specs: Iterable[PlainlyNamedSpec]) -> list[str]:
    tables = []
    for spec in specs:
        tables += [str(spec.table(kind)) for kind in spec.tables]
        if isinstance(spec, Effects) and spec.competence and spec.module == Effects.module:
            tables.append(str(spec.table(COMPETENCE)))
    return tables
