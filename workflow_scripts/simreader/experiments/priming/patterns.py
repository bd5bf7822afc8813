"""Finds the files that a pattern such as `{pool}/list{list}_{condition}.txt` stands for."""

import glob
import re
from dataclasses import replace
from pathlib import PurePath

from simreader.core import Frozen
from simreader.core.columns import column_name
from simreader.experiments import ExperimentPlanner, Stimuli, TableSpec

type NamedValues = tuple[tuple[str, str], ...]  # a column, and its value in all of a file's rows

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class ItemFiles(Frozen):
    """The items are in one table, or in several files whose paths say what each of them holds."""

    table: TableSpec
    named: tuple[NamedValues, ...] = ()  # for each of a pattern's files


def placeholders(path: str) -> list[str]:
    """Return the columns that a pattern names in braces, or none if the path is no pattern."""
    columns = [column_name(name) for name in _PLACEHOLDER.findall(path)]
    return columns if {"pool", "list", "condition"} & set(columns) else []


def find_item_files(planner: ExperimentPlanner, stimuli: Stimuli, key: str) -> ItemFiles:
    """Find the table or the files that the study gives at `key`."""
    if not placeholders(stimuli.path):
        return ItemFiles(table=planner.table(stimuli, "datives", key))
    wildcards = _PLACEHOLDER.sub("*", glob.escape(stimuli.path))
    candidates = planner.builder.find_source(planner.key(key), wildcards, "datives").files
    expression = _as_expression(stimuli.path)
    files = []
    named = []
    for file in sorted(candidates, key=lambda file: _in_natural_order(file.path)):
        if match := expression.search(PurePath(file.path).as_posix()):
            files.append(replace(file, encoding=stimuli.encoding))
            named.append(tuple(match.groupdict().items()))
    if not files:
        raise planner.error(key, f"no file fits the pattern {stimuli.path}")
    table = TableSpec(
        file=files[0],
        companions=tuple(files[1:]),
        columns=tuple(sorted(stimuli.columns.items())),
        sheet=stimuli.sheet,
        arrangement=stimuli.arrangement(),
    )
    return ItemFiles(table=table, named=tuple(named))


def conditions_in_paths(items: ItemFiles) -> list[str]:
    """Return the conditions that the files' paths give, after `where` and `recode`."""
    arrangement = items.table.arrangement
    wanted = [name.casefold() for name in dict(arrangement.where).get("condition", ())]
    new_names = {
        old.casefold(): new.casefold()
        for column, old, new in arrangement.recode
        if column == "condition"
    }
    in_paths = [dict(values)["condition"].casefold() for values in items.named]
    kept = [name for name in in_paths if not wanted or name in wanted]
    return list(dict.fromkeys(new_names.get(name, name) for name in kept))


def _as_expression(pattern: str) -> re.Pattern[str]:
    """Return what matches the end of a path, with a named group for each placeholder."""
    parts = PurePath(pattern).parts
    first = next(index for index, part in enumerate(parts) if _PLACEHOLDER.search(part))
    # Every second piece is a placeholder's name.
    pieces = _PLACEHOLDER.split("/".join(parts[first:]))
    expression = re.escape(pieces[0])
    seen = set()
    for name, text_after in zip(pieces[1::2], pieces[2::2], strict=True):
        column = column_name(name)
        if column in seen:
            expression += f"(?P={column})"
        elif column == "condition":  # It takes all that it can, as in `double_object_prime`.
            expression += f"(?P<{column}>[^/]+)"
        else:
            expression += f"(?P<{column}>[^/]+?)"
        expression += re.escape(text_after)
        seen.add(column)
    return re.compile(f"(?:^|/){expression}$")


def _in_natural_order(path: str) -> list[tuple[int, str]]:
    """Return a key by which `list10` comes after `list9`."""
    pieces = re.split(r"([0-9]+)", path)
    return [(int(piece), "") if index % 2 else (0, piece) for index, piece in enumerate(pieces)]
