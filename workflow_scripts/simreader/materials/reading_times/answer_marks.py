"""Works out the column `correct`, which is 1 or 0 on each row of a trial that had a question."""

from dataclasses import replace

import pandas as pd

from simreader.core.specs import Arrangement
from simreader.materials.tables.user_table import (
    MISSING,
    UserTable,
    add_columns,
    without_decimal_zero,
)

ANSWER_COLUMNS = ("correct", "response", "correct_answer")
_RIGHT = ("1", "true", "yes", "correct", "right")
_WRONG = ("0", "false", "no", "incorrect", "wrong")
_NO_ANSWER = (*MISSING, "undefined")
_MARKS = dict.fromkeys(_RIGHT, "1") | dict.fromkeys(_WRONG, "0") | dict.fromkeys(_NO_ANSWER, "")


def name_answer_columns(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Copy the study's columns of answers to `response` and `correct_answer`."""
    if not arrangement.answers:
        return table
    response, key = arrangement.answers
    # Files in which these columns are `Response` and `Correct` are common.
    others = table.cells.drop(columns=list(set(ANSWER_COLUMNS) & {response, key}))
    cells = add_columns(
        others, response=table.cells[response], correct_answer=table.cells[key], correct=""
    )
    return replace(table, cells=cells)


def mark_trials(table: UserTable) -> UserTable:
    """Fill `correct` from the table's marks or answers, on all rows of each trial."""
    cells = table.cells
    if _holds_right_answers(cells):
        cells = cells.rename(columns={"correct": "correct_answer"})
    if "correct" not in cells and not {"response", "correct_answer"} <= set(cells):
        return table
    marks = mark_rows(cells)
    if "reader" in cells and (marks == "").any():
        key = [cells[column] for column in ("reader", "item", "condition") if column in cells]
        # One wrong answer makes the trial wrong.
        of_trial = marks.map({"0": 0, "1": 1}).groupby(key).transform("min")
        marks = marks.mask(marks == "", of_trial.map({0: "0", 1: "1"}).fillna(""))
    return replace(table, cells=cells.assign(correct=marks))


def mark_rows(cells: pd.DataFrame) -> pd.Series:
    """Return each row's own mark, or else whether its response was right. An odd mark stays."""
    marks = pd.Series("", cells.index, dtype=str)
    if "correct" in cells:
        marks = _comparable(cells["correct"]).map(_MARKS).fillna(cells["correct"])
    if "response" in cells and "correct_answer" in cells:
        response, key = _comparable(cells["response"]), _comparable(cells["correct_answer"])
        can_be_marked = (marks == "") & (response != "") & ~key.isin(_NO_ANSWER)
        marks = marks.mask(can_be_marked, (response == key).map({True: "1", False: "0"}))
    return marks


def _comparable(answers: pd.Series) -> pd.Series:
    distinct = pd.Series(answers.unique(), dtype=str)
    return answers.map(
        dict(zip(distinct, without_decimal_zero(distinct.str.casefold()), strict=True))
    )


def _holds_right_answers(cells: pd.DataFrame) -> bool:
    """Say whether `correct` has each question's right answer, and not whether it was given."""
    if "correct" not in cells or "response" not in cells or "correct_answer" in cells:
        return False
    answers = pd.DataFrame({name: _comparable(cells[name]) for name in ("correct", "response")})
    answers = answers[~answers.isin(_NO_ANSWER).any(axis=1)]
    values = set(answers["correct"])
    if values.isdisjoint(answers["response"]):
        return False
    if not values <= _MARKS.keys():
        return True
    # Of two answers to one question, only one is right, so their marks would differ.
    key = [cells.loc[answers.index, name] for name in ("item", "condition") if name in cells]
    counts = answers.groupby(key).nunique().max()
    return bool(counts["correct"] == 1 and counts["response"] == 2)
