"""Plans what sums up a whole study: its models' tables, the scorecard and the report."""

from collections.abc import Iterator, Mapping, Sequence

from simreader.core.model_specs import TrainingSpec
from simreader.core.source_code import code_matching
from simreader.core.specs import PlainlyNamedSpec
from simreader.corpora.registry import registry
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.specs import COMPETENCE, Effects
from simreader.experiments.base.tables import COMMON_TABLES, DATA_TABLE, TableInfo, TableRole
from simreader.figures.labels import capitalised, look_of
from simreader.figures.specs import Figure
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.report.specs import (
    MODELS_CHAPTER,
    SCORECARD_CHAPTER,
    Chapter,
    ChapterTable,
    Report,
    Summary,
)
from simreader.scorecard.specs import Scorecard
from simreader.stats.specs import FitSpec

_SUMMARY_TABLES = {
    "": TableInfo(
        title="Perplexities",
        about="Corpora differ in their vocabularies, so compare only models of the same one.",
        role=TableRole.MODELS,
        is_main=True,
    ),
    "corpora": TableInfo(title="Training texts"),
    "curves": DATA_TABLE,
}
_SCORECARD_TABLE = TableInfo(title="Scorecard", role=TableRole.SCORECARD, is_main=True)
_KEYS_NOT_REPORTED = {"compute", "plugins", "custom_rules", "custom_targets"}


def plan_summary(builder: PlanBuilder, models: list[PlannedModel]) -> None:
    """Plan the tables that describe the study's models, and the figure of their training."""
    if not models:
        return
    entries = tuple(model.entry for model in models)
    summary = Summary(
        study=builder.study.name,
        name=MODELS_CHAPTER,
        notes=builder.notes_of(entries),
        models=entries,
    )
    builder.add(summary)
    builder.specs_by_chapter[MODELS_CHAPTER] = [summary]
    if any(isinstance(model.spec, TrainingSpec) for model in models):
        curves = Figure(
            study=summary.study,
            name=f"{MODELS_CHAPTER}.curves",
            notes=summary.notes,
            data=str(summary.table("curves")),
            title="Training curves",
            code=code_matching(["report/curves.py", *Figure.shared_code]),
            look=look_of(builder.study, entries),
        )
        builder.add(curves, task="simreader.report.curves:draw")
        builder.specs_by_chapter[MODELS_CHAPTER].append(curves)


def plan_report(
    builder: PlanBuilder,
    models: list[PlannedModel],
    kinds: Mapping[str, Kind],
    plugins: dict[str, str],
) -> None:
    """Plan the page, and the scorecard if the study has one, from all that is planned so far."""
    study = builder.study
    notes = builder.notes_of(builder.plainly_named_specs)
    chapters = []
    if models:
        chapters.append(_chapter(builder, MODELS_CHAPTER, title="Models", declared=_SUMMARY_TABLES))
    for name, experiment in study.experiments.items():
        declared = kinds[experiment.type].tables
        chapters.append(_chapter(builder, name, title=experiment.title or name, declared=declared))
    if study.scorecard:
        chapters.insert(0, _plan_scorecard(builder, notes))

    code = code_matching(Report.shared_code)
    for kind in sorted({experiment.type for experiment in study.experiments.values()}):
        code += kinds[kind].own_code()
    report = Report(
        study=study.name,
        name="page",
        notes=notes,
        settings=study.model_dump(exclude=_KEYS_NOT_REPORTED),
        groups=tuple(study.models),
        chapters=tuple(chapters),
        models=tuple(sorted({model.entry.folder for model in models})),
        sources=tuple(sorted(builder.registered_sources)),
        code=code,
        plugins=plugins,
    )
    builder.add(report)


def _chapter(
    builder: PlanBuilder, name: str, title: str, declared: Mapping[str, TableInfo]
) -> Chapter:
    """Gather the figures and tables of one experiment, or those of the models."""
    specs = builder.specs_by_chapter[name]
    tables = []
    labels: set[str] = set()
    for spec in specs:
        labels.update(getattr(spec, "labels", ()))
        for table_name in _table_names(spec):
            info = _table_info(spec, table_name, declared)
            tables.append(ChapterTable(path=str(spec.table(table_name)), info=info))
    word_tables = [table.path for table in tables if table.info.role is TableRole.WORDS]
    models = next((spec.models for spec in specs if isinstance(spec, Effects | Summary)), ())
    experiment = builder.study.experiments.get(name)
    return Chapter(
        name=name,
        title=title,
        figures=tuple(str(spec.file("svg")) for spec in specs if isinstance(spec, Figure)),
        tables=tuple(table for table in tables if table.info.is_shown),
        look=look_of(builder.study, models, experiment.figure if experiment else None),
        words=word_tables[0] if word_tables else None,
        fits=tuple(spec for spec in specs if isinstance(spec, FitSpec)),
        labels=tuple(sorted(labels)),
        models=models,
    )


def _table_names(spec: PlainlyNamedSpec) -> Sequence[str]:
    if isinstance(spec, Effects) and spec.competence:
        return (*spec.tables, COMPETENCE)
    return spec.tables


def _table_info(spec: PlainlyNamedSpec, table: str, declared: Mapping[str, TableInfo]) -> TableInfo:
    """Return what is declared of one of a job's tables. Any other is shown under its name."""
    # A kind declares a table by what follows the experiment's name in the name of its file.
    suffix = spec.table(table).stem.partition(".")[2]
    if info := declared.get(suffix) or COMMON_TABLES.get(suffix) or COMMON_TABLES.get(table):
        return info
    if not isinstance(spec, FitSpec):
        return TableInfo(title=capitalised(suffix))
    if table:
        fit_title = _table_info(spec, "", declared).title
        return TableInfo(title=f"{fit_title}: {table}")
    # A further fit is named after the one that it goes with, as `people.fit-length` is.
    part, _, name = suffix.partition("fit-")
    main = declared.get(f"{part}fit") if part else None
    return TableInfo(title=f"{main.title if main else 'Fit'}: {name or suffix}")


def _plan_scorecard(builder: PlanBuilder, notes: tuple[str, ...]) -> Chapter:
    """Plan the scorecard, and return its chapter."""
    claims = tuple(
        builder.table(("scorecard", index), table, "claims")
        for index, table in enumerate(builder.study.scorecard or ())
    )
    is_generated = any(
        source.generator_version and source.note in notes for source in registry().values()
    )
    scorecard = Scorecard(
        study=builder.study.name,
        name="scorecard",
        notes=notes,
        claims=claims,
        evidence=tuple(sorted(_evidence(builder))),
        is_generated=is_generated,
    )
    builder.add(scorecard)
    table = ChapterTable(path=str(scorecard.table()), info=_SCORECARD_TABLE)
    return Chapter(name=SCORECARD_CHAPTER, title="Scorecard", figures=(), tables=(table,))


def _evidence(builder: PlanBuilder) -> Iterator[str]:
    """Yield the tables that a claim can name."""
    for spec in builder.plainly_named_specs:
        if not isinstance(spec, Figure):
            for table_name in _table_names(spec):
                yield str(spec.table(table_name))
