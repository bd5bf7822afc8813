"""Names and units as they stand in figures and in the methods."""

from typing import Any

from simreader.models.architectures import TRAINABLE
from simreader.scoring.measures import MEASURES
from simreader.stats.specs import LINEAR_ON_BINARY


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
    response = formula.partition("~")[0].strip()
    return {"rt": "ms", "log_rt": "log ms", "log(rt)": "log ms"}.get(response, response)


def link_of(method: str) -> str:
    """Of a fit, from its table's `method`."""
    return method.rpartition(", ")[2].removesuffix(" link)") if "link" in method else "identity"


def coefficient_unit(fit: Any) -> str:
    """Of a row of a fit's table."""
    unit = response_unit(fit["formula"])
    if LINEAR_ON_BINARY in str(fit["warning"]):
        return "share of 1s"
    scales = {"logit": "log odds", "probit": "probits", "log": f"log {unit}", "identity": unit}
    return scales.get(link := link_of(fit["method"]), f"1/{unit}{'²' * (link != 'inverse')}")
