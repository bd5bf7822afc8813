"""Plans what sums up a whole study: its models' tables, the scorecard and the report."""

from collections.abc import Iterable

from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.experiment_specs import Figure
from simreader.study.registry import registry
from simreader.study.report_specs import Chapter, CurvesFigure, Report, Scorecard
from simreader.study.specs import Named, Summary, Training

# Tables with a row for each observation, which are for R and not for reading
_DATA = ("effects", "surprisals", "words", "counts", "penalties", "curves", "side-by-side")


def plan_summary(draft: Draft, models: list[PlannedModel]) -> None:
    entries = tuple(model.entry for model in models)
    summary = Summary(draft.study.name, "models", gather_notes(models), entries)
    draft.add(summary, [model.spec for model in models])
    if any(isinstance(model.spec, Training) for model in models):
        source, data = str(summary.marker), str(summary.table("curves"))
        curves = CurvesFigure(
            summary.study, "models.curves", summary.notes, source, data, "Training curves"
        )
        draft.add(curves, [summary])


def plan_report(draft: Draft, models: list[PlannedModel]) -> None:
    study, results = draft.study, list(draft.named)
    notes = gather_notes(results)
    titles = {"models": "Models"} | {n: each.title or n for n, each in study.experiments.items()}
    chapters = [
        _chapter(name, title, [spec for spec in results if spec.name.split(".")[0] == name])
        for name, title in titles.items()
    ]
    if study.scorecard:
        scorecard = _add_scorecard(draft, notes)
        chapters.insert(0, _chapter("", "Scorecard", [scorecard]))
    report = Report(
        study.name,
        "page",
        notes,
        study.model_dump(exclude={"compute"}),
        tuple(chapters),
        tuple(sorted({model.entry.folder for model in models})),
        tuple(sorted(draft.sources)),
        _keys(draft.named),
    )
    draft.add(report, list(draft.named))


def _chapter(name: str, title: str, specs: list[Named]) -> Chapter:
    figures = (str(spec.file("svg")) for spec in specs if isinstance(spec, Figure))
    tables = (table for table in _tables(specs) if table.split(".")[-2] not in _DATA)
    return Chapter(name, title, tuple(figures), tuple(tables))


def _add_scorecard(draft: Draft, notes: tuple[str, ...]) -> Scorecard:
    claims = [
        draft.sheet(("scorecard", index), table, "claims")[0]
        for index, table in enumerate(draft.study.scorecard or ())
    ]
    writers = [spec for spec in draft.named if not isinstance(spec, Figure)]
    generated = {entry.note for entry in registry().values() if entry.generator_version}
    spec = Scorecard(
        draft.study.name,
        "scorecard",
        notes,
        tuple(claims),
        tuple(sorted(_tables(writers))),
        _keys(writers),
        is_generated=bool(generated.intersection(notes)),
    )
    return draft.add(spec, writers)


def _tables(specs: Iterable[Named]) -> list[str]:
    return [str(path) for spec in specs for path in spec.files if path.parent.name == "tables"]


def _keys(specs: Iterable[Named]) -> tuple[str, ...]:
    return tuple(sorted(spec.key for spec in specs))
