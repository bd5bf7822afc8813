"""SyntaxGym's format, in which one JSON document holds one test suite."""

import json
from operator import itemgetter
from typing import Any

from .predictions import Prediction
from .suite import Item, Regions, Suite, add_item


def read_syntaxgym_suite(text: str) -> Suite:
    """Return the suite in a document. A key that it lacks raises KeyError."""
    document = json.loads(text)
    metric = document["meta"].get("metric", "sum")
    if metric not in ("sum", "mean"):
        raise ValueError(f"its metric is '{metric}', and can be 'sum' or 'mean'")
    items: dict[str, Item] = {}
    for item in document["items"]:
        regions_by_condition = {
            condition["condition_name"]: _regions_of(condition) for condition in item["conditions"]
        }
        add_item(items, item["item_number"], regions_by_condition)
    formulas = [_formula_of(prediction) for prediction in document["predictions"]]
    return Suite(
        name=str(document["meta"]["name"]),
        items=items,
        predictions=[Prediction(formula) for formula in formulas],
        averages=metric == "mean",
    )


def _regions_of(condition: dict[str, Any]) -> Regions:
    in_order = sorted(condition["regions"], key=itemgetter("region_number"))
    return {int(region["region_number"]): region["content"].strip() for region in in_order}


def _formula_of(prediction: str | dict[str, str]) -> str:
    return prediction if isinstance(prediction, str) else prediction["formula"]
