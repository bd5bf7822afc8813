"""Reads SyntaxGym's test suites and BLiMP's minimal pairs as published, and plain pairs."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

from simreader.core import Frozen, SimreaderError
from simreader.core.files import encoding_error
from simreader.core.limits import check_sentence_length
from simreader.core.specs import InputFile
from simreader.corpora.formats.archives import unpack_members
from simreader.experiments import TableSpec
from simreader.materials.tables.sheets import read_sheet

from .predictions import Prediction

type Pairs = Iterable[tuple[int, dict[str, str]]]  # with their numbers

_PAIR = "(*;%good%) < (*;%bad%)"


class Suite(Frozen):
    name: str
    items: dict[str, dict[str, dict[int, str]]]  # by item, condition and region
    predictions: list[Prediction]
    averages: bool = False  # a region's surprisal is the mean of its tokens', not their sum
    is_raw: bool = False  # its sentences are whole, and not put together from regions


def read_suites(
    files: Iterable[InputFile], items: int | None, first_line: str | None = None
) -> list[Suite]:
    """Every suite in these files and archives, each cut to its first `items` items."""
    suites: dict[str, Suite] = {}
    for member in (member for file in files for member in unpack_members(Path(file.path))):
        try:
            for suite in _parse(member.name, member.stream.read().decode("utf-8-sig"), first_line):
                _check(member.name, suite)
                if suite.name in suites:
                    raise ValueError(f"there is already a suite called '{suite.name}'")
                first = dict(list(suite.items.items())[:items])
                suites[suite.name] = replace(suite, items=first)
        except UnicodeDecodeError as error:
            raise encoding_error(member.name) from error
        except KeyError as error:
            raise SimreaderError(
                f"{member.name}: {error} is missing. Is it SyntaxGym's or BLiMP's?"
            ) from error
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise SimreaderError(
                f"{member.name} cannot be read as a test suite: {error}"
            ) from error
    return list(suites.values())


def _parse(name: str, text: str, first_line: str | None) -> Iterator[Suite]:
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip()}
    head = next(iter(lines.values()), "").strip()
    if head.startswith(("{", "[")) and '"sentence_good"' not in head:
        yield _syntaxgym(json.loads(text))
        return
    if "sentence_good" not in head.lower():
        rows = _plain_pairs(lines, first_line)
    elif head.startswith("{"):
        rows = _json_pairs(dict(enumerate(text.split("\n"), 1)))
    else:
        table = read_sheet(TableSpec(InputFile("", name)), ["sentence_good", "sentence_bad"]).cells
        rows = table.rename(columns={"uid": "UID", "pairid": "pairID"}).to_dict("index").items()
    pairs: dict[str, dict[str, Any]] = {}
    for number, pair in rows:
        both = {kind: {1: pair[f"sentence_{kind}"]} for kind in ("good", "bad")}
        _add(
            pairs.setdefault(pair.get("UID", Path(name).stem), {}), pair.get("pairID", number), both
        )
    if not pairs:
        raise ValueError("it has no items")
    yield from (Suite(uid, items, [Prediction(_PAIR)], is_raw=True) for uid, items in pairs.items())


def _json_pairs(lines: dict[int, str]) -> Pairs:
    for number, line in lines.items():
        try:
            yield from [(number, json.loads(line))] if line.strip() else []
        except ValueError as error:
            raise ValueError(f"line {number} is not a pair of sentences") from error


def _plain_pairs(lines: dict[int, str], first_line: str | None) -> Pairs:
    """Two lines a pair, which either begin with True and False or come in a stated order."""
    marks = {
        number: re.match(r"(true|false)\t(.+)", line.strip(), re.I)
        for number, line in lines.items()
    }
    if lines and not (any(marks.values()) or first_line):
        raise ValueError(
            "its lines do not say which sentence of a pair is the grammatical one. Give the "
            "experiment `first_line: grammatical` or `first_line: ungrammatical`."
        )
    for item, numbers in enumerate(batched(lines, 2), 1):
        order = ["true", "false"] if first_line == "grammatical" else ["false", "true"]
        found = dict(zip(order, (lines[number] for number in numbers), strict=False))
        if any(marks.values()):
            found = {mark[1].lower(): mark[2] for mark in map(marks.get, numbers) if mark}
        if len(found) != 2:
            raise ValueError(
                f"line {numbers[0]} does not begin a pair of a good and a bad sentence"
            )
        yield item, {"sentence_good": found["true"], "sentence_bad": found["false"]}


def _syntaxgym(content: dict[str, Any]) -> Suite:
    if (metric := content["meta"].get("metric", "sum")) not in ("sum", "mean"):
        raise ValueError(f"its metric is '{metric}', and can be 'sum' or 'mean'")
    items: dict[str, Any] = {}
    for item in content["items"]:
        conditions = {
            condition["condition_name"]: {
                int(region["region_number"]): region["content"].strip()
                for region in sorted(condition["regions"], key=lambda each: each["region_number"])
            }
            for condition in item["conditions"]
        }
        _add(items, item["item_number"], conditions)
    formulas = [
        each if isinstance(each, str) else each["formula"] for each in content["predictions"]
    ]
    return Suite(
        str(content["meta"]["name"]), items, list(map(Prediction, formulas)), metric == "mean"
    )


def _add(items: dict[str, Any], item: object, conditions: dict[str, Any]) -> None:
    if str(item) in items:
        raise ValueError(f"item {item} is there twice")
    items[str(item)] = conditions


def _check(name: str, suite: Suite) -> None:
    if not (suite.items and suite.predictions):
        raise ValueError("it has no items or no predictions")
    for item, conditions in suite.items.items():
        for regions in conditions.values():
            check_sentence_length(" ".join(regions.values()), f"{name}, item {item}")
        try:
            for prediction in suite.predictions:
                prediction.holds(
                    {key: dict.fromkeys(each, 0.0) for key, each in conditions.items()}
                )
        except KeyError as error:
            raise ValueError(f"item {item} lacks the condition or region {error}") from error
