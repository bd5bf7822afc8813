"""Reads the data of jsPsych, as JSON or as CSV.

A sentence is one row of a plugin for self-paced reading, or else a row for each of its screens.
"""

import html
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement, TableSpec
from simreader.materials.lab_formats import screens
from simreader.materials.lab_formats.time_lists import is_list, parse_list
from simreader.materials.reading_times.positions import NO_WORD_YET
from simreader.materials.tables.rows import cell_text
from simreader.materials.tables.user_table import UserTable, is_filled

OWN_COLUMNS = r"trial_(type|index)|time_elapsed|internal_node_id|plugin_version|stimulus|rt_total"
# A comment or a code fence before it is no JSON, but the message should then say so.
_JSON_START = re.compile(r'(\s*(//|#|```).*\n)*\s*(\[\s*)*\{\s*"')
_BETWEEN_SESSIONS = re.compile(r"[\s,]*")
# A hidden word is underscores or dashes, perhaps with its punctuation.
_MASKED_WORD = re.compile(r"\W*(_+|--+)\W*|[-|+#]+")


def is_json(text: str) -> bool:
    """Say whether this is JSON with jsPsych's trials in it."""
    return bool(_JSON_START.match(text)) and '"trial_type"' in text


def read_json(path: Path, text: str) -> dict[int, dict[str, str]]:
    """Return a record for each trial, by its number. Readers' lists may follow each other."""
    decoder = json.JSONDecoder()
    trials = []
    end = 0
    while (start := _skip_separators(text, end)) < len(text):
        try:
            content, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            message = f"{path}, line {error.lineno}: this is not whole JSON ({error.msg})."
            raise SimreaderError(message) from error
        trials += _trials_within(content)
    return {
        number: {column_name(name): _as_cell(value) for name, value in trial.items()}
        for number, trial in enumerate(trials, 1)
    }


def _skip_separators(text: str, position: int) -> int:
    separators = _BETWEEN_SESSIONS.match(text, position)
    return separators.end() if separators else position


def _trials_within(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, dict) and "trial_type" in content:
        return [content]
    if isinstance(content, dict):
        content = list(content.values())
    if isinstance(content, list):
        return [trial for part in content for trial in _trials_within(part)]
    return []


def _as_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return cell_text(value)


def has_jspsych_columns(columns: set[str]) -> bool:
    """Say whether these include the columns that jsPsych gives every trial."""
    return {"trial_type", "trial_index", "time_elapsed"} <= columns


def keep_words(table: UserTable, sheet: TableSpec) -> UserTable:
    """Keep the rows of the sentences that were read, with the answers to their questions."""
    arrangement = sheet.arrangement
    sessions = None
    if "trial_index" in table.cells:
        sessions = (
            pd.to_numeric(table.cells["trial_index"], errors="coerce").diff() < 0
        ).cumsum() + 1
    table = _name_lists(screens.name_readers(table, sessions))
    is_reading = screens.find_readings(table, arrangement)
    if _has_only_screens(table.cells, arrangement, is_reading):
        table, is_reading = _words_from_screens(table, arrangement, is_reading)
    return screens.keep_readings(table, arrangement, is_reading)


def _name_lists(table: UserTable) -> UserTable:
    """Put the lists of the plugins `self-paced-reading` and `spr` into `rt` and `word`."""
    cells = table.cells
    lists: dict[int, tuple[list[Any], list[Any]]] = {}
    if {"spr_rts", "spr_words"} <= set(cells):
        for row in cells.index[is_list(cells["spr_rts"])]:
            lists[row] = parse_list(table, row, "spr_rts"), parse_list(table, row, "spr_words")
    if "results" in cells:
        for row in cells.index[cells["results"].str.contains('"segment"')]:
            presses = parse_list(table, row, "results")
            segments = [_visible_text(press.get("segment", "")) for press in presses]
            lists[row] = [press.get("rt") for press in presses], segments
    if not lists:
        return table
    cells = cells.drop(
        columns=["spr_rts", "spr_words", "spr_rts_total", "results"], errors="ignore"
    )
    for index, column in enumerate(("rt", "word")):
        texts = pd.Series({row: json.dumps(pair[index]) for row, pair in lists.items()})
        cells[column] = texts.reindex(cells.index).fillna(cells.get(column, ""))
    return replace(table, cells=cells)


def _has_only_screens(cells: pd.DataFrame, arrangement: Arrangement, is_timed: pd.Series) -> bool:
    """Say whether only its screen and its key tell a word's row from a question's."""
    if arrangement.wide or not is_timed.any() or is_list(cells["rt"]).any():
        return False
    if "position" in cells or screens.has_words(cells, is_timed, arrangement):
        return False
    return screens.is_by_word(cells[is_timed], arrangement)


def _words_from_screens(
    table: UserTable, arrangement: Arrangement, is_timed: pd.Series
) -> tuple[UserTable, pd.Series]:
    """Take for words the screens that were left by the usual key, and showed more than a mask."""
    cells = table.cells
    is_reading = is_timed.copy()
    for column in ("trial_type", "response", "key_press"):
        if column in cells:
            is_reading &= cells[column] == cells.loc[is_timed, column].mode()[0]
    # A question's first button has the same number as the one that brings the next word.
    for column in ("correct", "correct_answer"):
        if column in cells and is_filled(cells.loc[is_timed, column]).mean() < 0.5:
            is_reading &= ~is_filled(cells[column])
    if "stimulus" not in cells:
        return table, is_reading

    shown = cells.loc[is_reading, "stimulus"].map(_visible_text)
    shown = shown[~shown.str.fullmatch(NO_WORD_YET)]
    words = pd.Series(_without_earlier_words(list(shown)), shown.index, dtype=str)
    cells = cells.rename(columns={"word": "own_word"})
    cells["word"] = words.reindex(cells.index).fillna("")
    return replace(table, cells=cells), cells["word"] != ""


def _visible_text(stimulus: str) -> str:
    text = re.sub(r"<(br|/p|/div)\b[^>]*>", " ", stimulus)
    text = html.unescape(re.sub(r"<[^>]*>", "", text))
    return " ".join(word for word in text.split() if not _MASKED_WORD.fullmatch(word))


def _without_earlier_words(texts: list[str]) -> list[str]:
    """Return what is new on each screen, if the words that were read stay in view."""
    pairs = list(zip(["", *texts], texts, strict=False))
    growing = sum(text.startswith(f"{earlier} ") for earlier, text in pairs)
    if growing <= len(texts) / 2:
        return texts
    return [text.removeprefix(f"{earlier} ") for earlier, text in pairs]
