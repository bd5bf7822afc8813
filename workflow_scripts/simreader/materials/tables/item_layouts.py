"""Gives each item and condition a row with a marked sentence, from the layout that a lab has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import Arrangement
from simreader.materials.tables.aliases import reader_column
from simreader.materials.tables.tagged_words import TAGS, split_tagged
from simreader.materials.tables.user_table import UserTable, add_columns
from simreader.materials.tables.wide import NO_WORD, numbered_columns
from simreader.materials.targets import find_word

type Span = tuple[int, int]  # where something starts and ends in a sentence

_ANY_CONDITION = ""  # in `Arrangement.target`
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;:!?]+( |$))")
_AROUND_TARGETS = re.compile(r"(?P<start>[^\[]*?)(?P<marked>\S*\[.*\]\S*)(?P<rest>.*)")
# Until all targets are marked, this stands for the spaces within what readers saw at once.
_JOINER = "\N{WORD JOINER}"
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")


def lay_out_items(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Apply the keys `conditions`, `parts`, `target`, `before` and `spillover`."""
    if arrangement.conditions:
        return _mark_sentences(_lengthen_conditions(table, arrangement), arrangement)
    if not (arrangement.parts or arrangement.target or arrangement.spillover or arrangement.before):
        return table
    if is_whole_experiment(table):
        return by_condition(table, lambda part: _mark_sentences(part, arrangement))
    return _mark_sentences(table, arrangement)


def is_whole_experiment(table: UserTable) -> bool:
    """Say whether a table has all that people read, with fillers, and not the items alone."""
    cells = table.cells
    if TAGS in cells:
        return True
    reader = reader_column(cells)
    if reader is None or not {"item", "condition"} <= set(cells):
        return False
    # In a table of items, `subject` may well be that of the sentence.
    has_numbers = cells[reader].str.contains(r"\d").all()
    return bool(has_numbers or cells.duplicated(["item", "condition"]).any())


def by_condition(table: UserTable, step: Callable[[UserTable], UserTable]) -> UserTable:
    """Apply a step to each condition, and note as unusable those that it refuses.

    Fillers have no target, and which conditions are fillers is known only to the experiment.
    """
    table.require("condition")
    parts = []
    unusable = []
    conditions = table.cells["condition"].str.casefold()
    # If all are refused, the fault of the largest is the likeliest to matter.
    for condition in conditions.value_counts().index:
        cells = table.cells[conditions == condition]
        try:
            parts.append(step(replace(table, cells=cells)).cells)
        except SimreaderError as error:
            unusable.append((str(condition), str(error)))
    if not parts:
        raise SimreaderError(unusable[0][1])
    cells = pd.concat(parts).sort_index()
    return replace(table, cells=cells, unusable=(*table.unusable, *unusable))


def _mark_sentences(table: UserTable, arrangement: Arrangement) -> UserTable:
    if arrangement.parts:
        parts = list(numbered_columns(table, arrangement.parts).values())
        table = _join_parts(table, parts, [column for _, column in arrangement.target])
    elif arrangement.target:
        table = _mark_targets(table, arrangement.target)
    if arrangement.before or arrangement.spillover:
        table = _mark_neighbours(table, arrangement.before, arrangement.spillover)
    if TAGS in table.cells:
        sentences = table.cells["sentence"].str.replace(_JOINER, " ")
        table = replace(table, cells=table.cells.assign(sentence=sentences))
    return table


def _lengthen_conditions(table: UserTable, arrangement: Arrangement) -> UserTable:
    """Make a row for each condition, where each has its own column of sentences."""
    sentence_columns = [column for _, column in arrangement.conditions]
    table.require(*sentence_columns)
    other_columns = table.cells.drop(columns=sentence_columns)
    parts = [
        add_columns(other_columns, condition=condition, sentence=table.cells[column])
        for condition, column in arrangement.conditions
    ]
    return table.interleave(parts)


def _join_parts(table: UserTable, parts: list[str], targets: list[str]) -> UserTable:
    """Join columns into sentences, with brackets around the targets."""
    for column in targets:
        if column not in parts:
            raise SimreaderError(f"{table.name}: the target `{column}` is none of its `parts`.")
    cells = table.cells[parts].replace(list(NO_WORD), "")
    for column in targets:
        table.refuse(cells[column] == "", f"`{column}` is empty.")
        cells[column] = "[" + cells[column] + "]"
    sentences = []
    for row in cells.to_numpy():
        text = " ".join(cell for cell in row if cell)
        # A last column often holds the full stop alone.
        sentences.append(_SPACE_BEFORE_PUNCTUATION.sub("", text))
    other_columns = table.cells.drop(columns=parts)
    return replace(table, cells=add_columns(other_columns, sentence=sentences))


def _mark_targets(table: UserTable, targets: tuple[tuple[str, str], ...]) -> UserTable:
    """Put brackets around each of the targets that the study gives for a row's condition."""
    targets_by_condition = defaultdict(list)
    for condition, target in targets:
        targets_by_condition[condition].append(target)
    table.refuse(
        table.cells["sentence"].str.contains("[", regex=False),
        "the sentence has brackets, and `target` marks a word too.",
    )
    columns = list(dict.fromkeys(target for _, target in targets if target in table.cells))
    sentences = []
    for row, cells in table.cells.to_dict("index").items():
        condition = cells["condition"].casefold()
        names = targets_by_condition[condition] or targets_by_condition[_ANY_CONDITION]
        if not names:
            raise table.error(row, f"`target` names no column for the condition '{condition}'.")
        try:
            sentences.append(_mark_row(cells, names))
        except ValueError as error:
            raise table.error(row, str(error)) from error
    return replace(table, cells=table.cells.drop(columns=columns).assign(sentence=sentences))


def _mark_row(cells: dict[str, str], targets: list[str]) -> str:
    sentence = unicodedata.normalize("NFC", cells["sentence"])
    words, tags = split_tagged(sentence, cells.get(TAGS, ""))
    sentence = " ".join(word.replace(" ", _JOINER) for word in words)
    spans = [_find_target(target, cells, words, tags) for target in targets]
    if any(end > start for (_, end), (start, _) in pairwise(spans)):
        raise ValueError("the targets overlap, or `target` does not list them in their order.")
    for start, end in reversed(spans):
        sentence = f"{sentence[:start]}[{sentence[start:end]}]{sentence[end:]}"
    return sentence


def _find_target(target: str, cells: dict[str, str], words: list[str], tags: list[str]) -> Span:
    """Find a target that is a tag, a column or a word's number, in this order of preference."""
    if target in tags:
        indices = [index for index, tag in enumerate(tags) if tag == target]
        if indices[-1] - indices[0] >= len(indices):
            raise ValueError(f"the words that are tagged '{target}' do not stand together.")
        return _span_of_words(words, indices[0], indices[-1])
    if target in cells:
        typed = unicodedata.normalize("NFKC", cells[target])
        if not typed:
            raise ValueError(f"`{target}` is empty.")
        if not _NUMBER.fullmatch(typed):
            return find_word(" ".join(words), cells[target])
        number = float(typed.replace(",", "."))
        if number > len(words) and typed in re.findall(r"\d+", " ".join(words)):
            return find_word(" ".join(words), typed)  # such as a year
        fault = f"`{target}` is '{cells[target]}'"
    elif target.isdecimal():
        number = float(target)
        fault = f"`target` is {target}"
    else:
        advice = suggestion(target, dict.fromkeys([*tags, *cells]))
        raise ValueError(f"the target '{target}' is no column, and no word's tag. {advice}")
    if not (number.is_integer() and 1 <= number <= len(words)):
        raise ValueError(f"{fault}, and the words count from 1 to {len(words)}.")
    return _span_of_words(words, int(number) - 1, int(number) - 1)


def _span_of_words(words: list[str], first: int, last: int) -> Span:
    start = sum(len(word) + 1 for word in words[:first])
    return start, len(" ".join(words[: last + 1]))


def _mark_neighbours(table: UserTable, before: int, after: int) -> UserTable:
    """Put brackets around each of so many words before and after a sentence's marked ones."""
    sentences = []
    for row, sentence in table.cells["sentence"].items():
        split = _AROUND_TARGETS.fullmatch(sentence)
        if not split:
            # It is refused later, as a sentence without a marked word.
            sentences.append(sentence)
            continue
        earlier, later = split["start"].split(), split["rest"].split()
        if len(earlier) < before:
            message = f"`before` takes {before} words before the target"
            raise table.error(row, f"{message}, and there are {len(earlier)}.")
        if len(later) < after:
            message = f"`spillover` takes {after} words after the target"
            raise table.error(row, f"{message}, and there are {len(later)}.")
        first = len(earlier) - before
        earlier[first:] = [f"[{word}]" for word in earlier[first:]]
        later[:after] = [f"[{word}]" for word in later[:after]]
        sentences.append(" ".join([*earlier, split["marked"], *later]))
    return replace(table, cells=table.cells.assign(sentence=sentences))
