"""A table of any shape keeps all of its cells, and fits the line in LaTeX."""

from pathlib import Path

import numpy as np
import pytest

from simreader.experiments import TableInfo
from simreader.report import widths
from simreader.report.latex import as_latex
from simreader.report.shown_tables import Column, ReportTable, RowGroup
from support.page_checks import overfull_lines

WORDS = [
    *"a of the 75% Dutch, Transformer WWWMMM mammogram QUOTIENT <unk> & † × [x] a_b ~ |".split(),
    "lstm-32-en50-nl50-seed1-65948abb",
    "W" * 40,
    "architecture[Transformer]",
]


def random_table(seed):
    random = np.random.default_rng(seed)

    def text(most_words):
        return " ".join(random.choice(WORDS, random.integers(1, most_words + 1)))

    columns = []
    for place in range(random.integers(1, 20)):
        if place > 0 and random.random() < 0.7:
            numbers = random.normal(size=3) * 10.0 ** random.integers(0, 7)
            cells = [f"{number:,.2f}".replace("-", "−") for number in numbers]
            columns.append(Column(heading=text(3), cells=cells, is_numeric=True))
        else:
            length = random.choice([1, 4, 25])
            columns.append(Column(text(3), [text(length) for _ in range(3)], is_key=place < 3))
    return ReportTable(
        path=Path(f"{seed}.tex"),
        info=TableInfo(title=text(12)),
        columns=columns,
        notes=[],
        groups={1: RowGroup(heading=text(10), remark=text(20))},
        legend=[f"`{text(20)}`"],
    )


@pytest.mark.parametrize("seed", range(10))
def test_each_column_is_in_a_part_that_fits(seed):
    columns = random_table(seed).columns
    parts = widths.parts_of(columns, widths.LATEX_LINE)
    assert {id(column) for part in parts for column in part} == set(map(id, columns))
    for part in parts:
        assert sum(widths.widths_of(part, widths.LATEX_LINE)) <= widths.LATEX_LINE + 1e-9


@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_no_line_is_overfull(size):
    tables = [random_table(seed) for seed in range(25)]
    for table in tables:
        table.path.write_text(as_latex(table, table.title))
    assert overfull_lines([table.path for table in tables], size) == []


def test_the_check_sees_an_overfull_line():
    Path("wide.tex").write_text(rf"\begin{{longtable}}{{l}}{'wide ' * 40}\end{{longtable}}")
    assert overfull_lines([Path("wide.tex")])
