"""Finds the reading times in a table that has a row for every screen, as those of jsPsych do.

Instructions, fixation crosses and questions stand between the words. The words are counted, and
each is given the answer to its sentence's question.
"""

from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import Arrangement
from simreader.materials.lab_formats.time_lists import is_list
from simreader.materials.reading_times.answer_marks import ANSWER_COLUMNS, mark_rows
from simreader.materials.reading_times.positions import NO_WORD_YET
from simreader.materials.reading_times.reader_names import SOURCE
from simreader.materials.tables.aliases import reader_column
from simreader.materials.tables.user_table import UserTable, is_filled
from simreader.materials.tables.wide import numbered_columns

_FEWEST_SCREENS_OF_A_SENTENCE = 3
_NO_CONDITION = "unlabelled"


def name_readers(table: UserTable, sessions: pd.Series | None = None) -> UserTable:
    """Give every row a reader, who is the file's name unless some row of the session names one."""
    cells = table.cells
    if sessions is None:
        sessions = pd.Series(1, cells.index)
    names = cells[SOURCE]
    if sessions.nunique() > 1:
        names = names + "-" + sessions.astype(str)
    column = reader_column(cells) or "reader"
    if column in cells:
        given = cells[column].where(is_filled(cells[column]))
        names = given.fillna(given.groupby(sessions).transform("first")).fillna(names)
    return replace(table, cells=cells.assign(**{column: names}))


def find_readings(table: UserTable, arrangement: Arrangement) -> pd.Series:
    """Mark the rows that hold the time of a word, or the times of a sentence."""
    cells = table.cells
    has_item = _has_item(cells, arrangement)
    if arrangement.wide:
        columns = list(numbered_columns(table, arrangement.wide).values())
        return has_item & cells[columns].apply(is_filled).any(axis=1)
    table.require("rt")
    if is_list(cells["rt"]).any():
        return has_item & is_list(cells["rt"])
    is_timed = has_item & is_filled(cells["rt"])
    if has_words(cells, is_timed, arrangement):
        words = cells["word"]
        # "None" and a dash can be words, if they have a time.
        is_word = (is_filled(words) | is_timed) & ~words.str.fullmatch(NO_WORD_YET)
        return has_item & (is_word | (is_timed & (words == "-")))
    if "position" in cells and not _is_same_through_trials(
        cells[is_timed], "position", arrangement
    ):
        return has_item & is_filled(cells["position"])
    return is_timed


def has_words(cells: pd.DataFrame, is_timed: pd.Series, arrangement: Arrangement) -> bool:
    """Say whether a column `word` has the word of each screen, and not that of each trial."""
    return "word" in cells and not _is_same_through_trials(cells[is_timed], "word", arrangement)


def is_by_word(readings: pd.DataFrame, arrangement: Arrangement) -> bool:
    """Say whether a trial usually has a row for each of several words."""
    sizes = _starts_trial(readings, arrangement).cumsum().value_counts()
    return bool(sizes.median() >= _FEWEST_SCREENS_OF_A_SENTENCE)


def keep_readings(
    table: UserTable, arrangement: Arrangement, is_reading: pd.Series, passages: bool = False
) -> UserTable:
    """Return these rows alone, with their trials' answers and order, and their words' positions.

    With `passages`, a question is about all the rows of its item, whatever their conditions.
    """
    cells = table.cells
    if not is_reading.any():
        raise SimreaderError(f"{table.name} has no row with both an `item` and a reading time.")
    readings = cells[is_reading].copy()
    is_question = ~is_reading & _has_answer(cells)
    has_whole_trials = bool(arrangement.wide) or is_list(readings["rt"]).any()
    follows_question = is_question.cumsum()[is_reading].diff() > 0
    if has_whole_trials:
        starts = pd.Series(True, readings.index)
    else:
        starts = _starts_trial(readings, arrangement) | follows_question
    trials = starts.cumsum()

    is_question &= _belongs_to_last_reading(cells, arrangement, is_reading, is_question)
    if is_question.any():
        asked = trials
        if passages:
            items = readings[[*_item_columns(cells, arrangement), reader_column(cells) or SOURCE]]
            asked = ((items != items.shift()).any(axis=1) | follows_question).cumsum()
        answers = _answers_by_trial(cells[is_question], asked.reindex(cells.index).ffill())
        readings[list(answers)] = answers.reindex(asked).fillna("").set_axis(readings.index)
    elif "response" in readings and readings["response"].nunique() == 1:
        readings["response"] = ""  # the key that brings the next word

    if not has_whole_trials and trials.duplicated().any():
        readings = _count_words(readings, trials, arrangement)
    if "trial" in readings and not readings["trial"].str.fullmatch(r"\d+(\.0)?").all():
        readings = readings.rename(columns={"trial": "own_trial"})
    if "trial" not in readings:
        readers = readings[reader_column(readings) or SOURCE]
        readings["trial"] = starts.groupby(readers).cumsum().astype(str)
    if "condition" in readings:
        has_condition = ~readings["condition"].isin(["", "NA", "null", "undefined"])
        readings["condition"] = readings["condition"].where(has_condition, _NO_CONDITION)
    return replace(table, cells=readings)


def _count_words(
    readings: pd.DataFrame, trials: pd.Series, arrangement: Arrangement
) -> pd.DataFrame:
    """Add `position`, unless the rows have numbers of their own."""
    if "position" in readings and _is_same_through_trials(readings, "position", arrangement):
        readings = readings.rename(columns={"position": "own_position"})
    has_numbered_regions = "region" in readings and readings["region"].str.isdecimal().all()
    if "position" in readings or has_numbered_regions:
        return readings
    return readings.assign(position=(trials.groupby(trials).cumcount() + 1).astype(str))


def _item_columns(cells: pd.DataFrame, arrangement: Arrangement) -> list[str]:
    return [column for column in arrangement.item or ["item"] if column in cells]


def _has_item(cells: pd.DataFrame, arrangement: Arrangement) -> pd.Series:
    return cells[_item_columns(cells, arrangement)].apply(is_filled).all(axis=1)


def _starts_trial(readings: pd.DataFrame, arrangement: Arrangement) -> pd.Series:
    """Mark the rows at which the reader, the item or the condition changes."""
    labels = [*_item_columns(readings, arrangement), *(arrangement.condition or ["condition"])]
    labels.append(reader_column(readings) or SOURCE)
    key = readings[[column for column in dict.fromkeys(labels) if column in readings]]
    starts = (key != key.shift()).any(axis=1)
    # Fillers and items may share their numbers, and differ only in what the study selects by.
    for column, _ in arrangement.where:
        if column in readings:
            changes = readings[column] != readings[column].shift()
            if changes.sum() <= starts.sum():
                starts |= changes
    return starts


def _is_same_through_trials(readings: pd.DataFrame, column: str, arrangement: Arrangement) -> bool:
    by_trial = readings[column].groupby(_starts_trial(readings, arrangement).cumsum())
    return bool(by_trial.size().max() > 1 and by_trial.nunique().max() == 1)


def _has_answer(cells: pd.DataFrame) -> pd.Series:
    filled = cells.reindex(columns=ANSWER_COLUMNS, fill_value="").apply(is_filled)
    is_marked = mark_rows(cells).isin(["0", "1"]) & filled["correct"]
    return is_marked | (filled["response"] & (filled["correct_answer"] | filled["correct"]))


def _belongs_to_last_reading(
    cells: pd.DataFrame, arrangement: Arrangement, is_reading: pd.Series, is_question: pd.Series
) -> pd.Series:
    """Mark the rows that have the item that was last read, or no such item and come next."""
    items = cells[_item_columns(cells, arrangement)]
    last_items = items[is_reading].reindex(cells.index).ffill()
    has_same_item = (items == last_items).all(axis=1)
    # Fixation crosses and pauses take no key, and do not count.
    takes_key = is_reading | is_question
    if "rt" in cells:
        takes_key |= is_filled(cells["rt"])
    comes_next = (
        is_reading[takes_key].shift(fill_value=False).reindex(cells.index, fill_value=False)
    )
    item_keys = items.apply(tuple, axis=1)
    is_never_read = ~item_keys.isin(set(item_keys[is_reading]))
    return has_same_item | (is_never_read & comes_next)


def _answers_by_trial(questions: pd.DataFrame, trials: pd.Series) -> pd.DataFrame:
    """Return the answer that decides each trial, which is a wrong one if there is any."""
    answers = questions[[column for column in ANSWER_COLUMNS if column in questions]]
    wrong_last = (mark_rows(answers) == "0").sort_values(kind="stable").index
    answers = answers.loc[wrong_last].set_axis(trials[wrong_last].astype(int))
    return answers[~answers.index.duplicated(keep="last")]
