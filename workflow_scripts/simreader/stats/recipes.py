"""Write the R script that gives an experiment's table of estimates again, without simreader.

Each estimate comes with a recipe, which says how plain R arrives at it. The script holds the steps
of those recipes that the table uses, so it fits each model once, however many questions it answers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from simreader.core import Frozen
from simreader.stats.r_session import SCRIPT_PARTS
from simreader.stats.script import r_comment, r_literal, r_vector

_FUNCTIONS_OF_ALL = ("start.R", "controls.R", "estimates.R", "reported.R")


class Step(Frozen):
    """A step is some lines of R, which must be run straight after those of the step `within`.

    So the step that reads a table holds those that fit models to it, and each of those holds the
    steps that ask that model something.

    Attributes:
        lines: The code.
        within: The step whose variables it uses, if any.
        functions: The files in `R/script/` whose functions it calls.
        table: The path of the table that it reads, if any.
        columns: The columns of that table that it and the steps within it use.
    """

    lines: tuple[str, ...]
    within: "Step | None" = None
    functions: tuple[str, ...] = ()
    table: str = ""
    columns: tuple[str, ...] = ()


class Recipe(Frozen):
    """A recipe is for one estimate.

    Attributes:
        steps: The steps that keep what it needs in the list `answers`.
        row: The R expression that then gives the estimate, as a data frame of one row.
        whom: Words for the rows that it is of, which name no reader.
    """

    steps: tuple[Step, ...]
    row: str
    whom: str


class ScriptRow(Frozen):
    """The script gives this row of the table. `family` is empty if its test is not adjusted."""

    question: str
    recipe: Recipe | None
    family: str


def estimates_script(table: Path, rows: Sequence[ScriptRow], notes: Iterable[str]) -> str:
    """Return the script that prints these rows of `table`, in their order."""
    ordered = list(_in_order(_steps_needed(rows), within=None))
    functions = [*_FUNCTIONS_OF_ALL, *(name for step in ordered for name in step.functions)]
    script_name = table.with_suffix(".R").name
    lines = [
        r_comment(f"Repeats {table.name}. Run it with: Rscript --vanilla {script_name}"),
        *map(r_comment, notes),
        *((SCRIPT_PARTS / name).read_text("utf-8") for name in dict.fromkeys(functions)),
        *(line for step in ordered for line in step.lines),
    ]
    if rows:
        families = r_vector(row.family for row in rows)
        lines += [
            "\n# The table of estimates",
            "estimates <- rbind(\n  " + ",\n  ".join(map(_reported, rows)) + "\n)",
            f"estimates$p_adjusted <- adjusted(estimates$p, family = {families})",
            "print(estimates, digits = 7)",
        ]
    return "\n".join(lines) + "\n"


def columns_read(rows: Sequence[ScriptRow]) -> dict[str, list[str]]:
    """Return the columns that the script of these rows uses, by the path of their table."""
    columns_by_table: dict[str, set[str]] = defaultdict(set)
    for step in _steps_needed(rows):
        if step.table:
            columns_by_table[step.table].update(step.columns)
    return {table: sorted(columns) for table, columns in columns_by_table.items()}


def _steps_needed(rows: Sequence[ScriptRow]) -> list[Step]:
    """Return the steps of these rows' recipes, and those that they lie within."""
    steps = [step for row in rows if row.recipe for step in row.recipe.steps]
    needed: dict[Step, None] = {}
    for innermost in steps:
        step: Step | None = innermost
        while step:
            needed[step] = None
            step = step.within
    return list(needed)


def _in_order(steps: Sequence[Step], within: Step | None) -> Iterator[Step]:
    """Yield each step that lies straight within one, followed by all that it holds."""
    for step in steps:
        if step.within == within:
            yield step
            yield from _in_order(steps, within=step)


def _reported(row: ScriptRow) -> str:
    question = r_literal(row.question)
    if row.recipe is None:
        return f'reported({question}, "not made by this script", data.frame(estimate = NA))'
    return f"reported({question}, {r_literal(row.recipe.whom)}, {row.recipe.row})"
