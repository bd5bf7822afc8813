"""Names and units as they stand in figures and in the methods."""

from typing import Any

from simreader.models.architectures import TRAINABLE
from simreader.scoring.measures import ALL_MEASURES
from simreader.stats.formula import Formula

_UNITS_OF_TIMES = {"rt": "ms", "residual_rt": "ms", "log_rt": "log ms", "log(rt)": "log ms"}


def effect_name(effect: str) -> str:
    """Return an effect such as `control - cognate` with true minus signs."""
    return effect.replace(" - ", " − ")


def spell_architectures(label: str) -> str:
    """Spell each built-in architecture in a text as papers do, so that `lstm 64` is `LSTM 64`."""
    words = [TRAINABLE[word].printed if word in TRAINABLE else word for word in label.split(" ")]
    return " ".join(words)


def measure_name(measure: str) -> str:
    """Return a word-level measure's name in a sentence, given the name of its column."""
    return ALL_MEASURES[measure].printed


def measure_unit(measure: str) -> str:
    """Return a word-level measure's unit, given the name of its column."""
    return ALL_MEASURES[measure].unit


def response_unit(formula: str) -> str:
    """Return the unit of a formula's left side if that is a time, or else the side as written."""
    response = Formula(formula).response
    return _UNITS_OF_TIMES.get(response, response)


def is_linear_on_binary(fit: Any) -> bool:
    """Say whether a row of a fit's table is from a linear model of 0s and 1s."""
    is_linear = fit["family"] == "gaussian" and fit["link"] == "identity"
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
