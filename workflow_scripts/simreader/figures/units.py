"""Names and units as they stand in figures and in the methods."""

from typing import Any

from simreader.models.architectures import TRAINABLE
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula


def effect_name(effect: str) -> str:
    return effect.replace(" - ", " − ")


def in_print(label: str) -> str:
    return " ".join(TRAINABLE[w].printed if w in TRAINABLE else w for w in label.split(" "))


def measure_name(measure: str) -> str:
    return MEASURES[measure].printed


def unit_of(measure: str) -> str:
    return MEASURES[measure].unit


def response_unit(formula: str) -> str:
    """That of times, or else the left side as it was written."""
    response = Formula(formula).response
    return {"rt": "ms", "log_rt": "log ms", "log(rt)": "log ms"}.get(response, response)


def is_linear_on_binary(fit: Any) -> bool:
    """Say whether a row of a fit's table is from a linear model of 0s and 1s."""
    is_linear = (fit["family"], fit["link"]) == ("gaussian", "identity")
    return is_linear and bool(fit["binary_response"])


def coefficient_unit(fit: Any) -> str:
    """Return the unit of the estimate in a row of a fit's table."""
    if is_linear_on_binary(fit):
        return "share of 1s"
    unit = response_unit(fit["formula"])
    units_by_link = {
        "logit": "log odds",
        "probit": "probits",
        "log": f"log {unit}",
        "inverse": f"1/{unit}",
        "1/mu^2": f"1/{unit}²",
    }
    return units_by_link.get(fit["link"], unit)
