"""Reads SyntaxGym's test suites and BLiMP's minimal pairs, as they are published."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from simreader.core import Frozen, SimreaderError
from simreader.core.files import not_utf8
from simreader.core.limits import check_sentence_length
from simreader.core.specs import InputFile
from simreader.corpora.archives import members

from .predictions import Prediction

_PAIR = "(*;%good%) < (*;%bad%)"


class Suite(Frozen):
    name: str
    items: dict[str, dict[str, dict[int, str]]]  # by item, condition and region
    predictions: list[Prediction]
    averages: bool = False  # a region's surprisal is the mean of its tokens', not their sum


def read_suites(files: Iterable[InputFile], items: int | None) -> list[Suite]:
    """Every suite in these files and archives, each cut to its first `items` items."""
    suites: dict[str, Suite] = {}
    for member in (member for file in files for member in members(Path(file.path))):
        try:
            for suite in _parse(member.name, member.stream.read().decode("utf-8-sig")):
                _check(member.name, suite)
                if suite.name in suites:
                    raise ValueError(f"there is already a suite called '{suite.name}'")
                first = dict(list(suite.items.items())[:items])
                suites[suite.name] = Suite(suite.name, first, suite.predictions, suite.averages)
        except UnicodeDecodeError as error:
            raise not_utf8(member.name) from error
        except KeyError as error:
            raise SimreaderError(
                f"{member.name}: {error} is missing. Is it SyntaxGym's or BLiMP's?"
            ) from error
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise SimreaderError(
                f"{member.name} cannot be read as a test suite: {error}"
            ) from error
    return list(suites.values())


def _parse(name: str, text: str) -> Iterator[Suite]:
    if '"sentence_good"' not in text.lstrip().partition("\n")[0]:
        yield _syntaxgym(json.loads(text))
        return
    pairs: dict[str, dict[str, Any]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                pair = json.loads(line)
                both = {kind: {1: pair[f"sentence_{kind}"]} for kind in ("good", "bad")}
            except (ValueError, KeyError) as error:
                raise ValueError(f"line {number} is not a pair of sentences") from error
            items = pairs.setdefault(pair.get("UID", Path(name).stem), {})
            _add(items, pair.get("pairID", number), both)
    yield from (Suite(uid, items, [Prediction(_PAIR)]) for uid, items in pairs.items())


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
