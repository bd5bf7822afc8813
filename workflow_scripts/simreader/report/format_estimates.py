"""Formats a table of estimates, with few columns and a heading for each question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Role, Verdict
from simreader.experiments.base.estimates.reading import Answer, answers_in
from simreader.experiments.base.tables import TableInfo
from simreader.figures.labels import Look, capitalised
from simreader.figures.numbers import format_number
from simreader.report import cells
from simreader.report.apa import describe_averaging, statistic_of
from simreader.report.shown_tables import Column, ReportTable, RowGroup

_MOST_NOTES = 6
_ROLES = {Role.CONTROL: "A control.", Role.FURTHER: "From a further fit."}
_SIGNS = {"positive": "above 0", "negative": "below 0"}


def format_estimates(
    path: Path, info: TableInfo, table: pd.DataFrame, notes: list[str], look: Look
) -> Iterator[ReportTable]:
    """Yield the table of the experiment's questions, and then any of its figures' points."""
    answers = sorted(answers_in(table), key=lambda answer: list(Role).index(answer.role))
    questions = [answer for answer in answers if answer.role is not Role.DETAIL]
    details = [answer for answer in answers if answer.role is Role.DETAIL]
    empty = ReportTable(path=path, info=info, columns=[], notes=notes)
    yield _with_answers(empty, questions, look) if questions else empty
    if details:
        of_details = replace(info, title="Estimates in detail", is_main=False)
        yield _with_answers(replace(empty, info=of_details), details, look)


def _with_answers(table: ReportTable, answers: Sequence[Answer], look: Look) -> ReportTable:
    rows = pd.concat([answer.rows for answer in answers], ignore_index=True)
    groups = {}
    names: list[str] = []
    for answer in answers:
        groups[len(names)] = _heading(answer)
        names += [capitalised(look.phrases(levels)) or "All" for levels in answer.levels]

    marks, legend = cells.marks_of_fits(rows)
    has_not_learned = rows["learned"].eq(False)
    if has_not_learned.any():
        legend.append("§ Some of these models have not learned the language.")
    marked = [
        f"{name}{mark}{' §' if is_marked else ''}"
        for name, mark, is_marked in zip(names, marks, has_not_learned, strict=True)
    ]
    legend += _describe_tests(rows)
    if rows["planted"].notna().any():
        legend.append("A planted effect was recovered unless it is marked as missed.")
    legend += map(look.with_names, rows["note"].dropna().unique()[:_MOST_NOTES])
    columns = [Column(heading="For", cells=marked, is_key=True), *_statistics(rows)]
    return replace(table, columns=columns, groups=groups, legend=legend)


def _heading(answer: Answer) -> RowGroup:
    heading = capitalised(answer.question)
    if answer.unit:
        heading += f" ({answer.unit})"
    remarks = [_ROLES.get(answer.role, ""), *describe_averaging(answer.rows)]
    return RowGroup(heading=heading, remark=" ".join(remarks).strip())


def _statistics(rows: pd.DataFrame) -> Iterator[Column]:
    yield cells.number_column("Estimate", rows["estimate"])
    yield cells.interval_column(rows)
    if rows["null"].ne(0).any():
        yield cells.number_column("Tested against", rows["null"])
    if rows["f"].notna().any():
        tests = [
            "".join(statistic_of(row)) if pd.notna(row["f"]) else "" for _, row in rows.iterrows()
        ]
        yield Column(heading="Joint test", cells=tests)
    yield cells.p_column("p", rows["p"])
    if rows["p_adjusted"].notna().any():
        yield cells.p_column("Adjusted p", rows["p_adjusted"])
    if rows["role"].ne(Role.DETAIL).any():
        verdicts = rows["verdict"].mask(rows["verdict"].isin(CLEAR_VERDICTS), Verdict.CLEAR)
        yield Column(heading="Effect", cells=[str(verdict) for verdict in verdicts])
    if rows["planted"].notna().any():
        yield Column(heading="Planted", cells=[_planted(row) for _, row in rows.iterrows()])


def _planted(row: pd.Series) -> str:
    if pd.isna(row["planted"]):
        return ""
    truth = _SIGNS.get(row["planted"]) or format_number(float(row["planted"]))
    return truth if row["recovered"] else f"{truth}, missed"


def _describe_tests(rows: pd.DataFrame) -> Iterator[str]:
    adjustments = rows.loc[rows["p_adjusted"].notna(), "adjustment"].unique()
    if len(adjustments):
        yield (
            f"The findings' p-values are adjusted together ({'; '.join(adjustments)}), and an "
            "effect is clear if its adjusted p is under .05. The intervals are not adjusted."
        )
    if len(adjustments) > 1:
        yield "People and each type of model have their own families of tests."
