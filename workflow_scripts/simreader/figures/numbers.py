"""Writes estimates and p-values as people read them."""

import math


def number(value: float) -> str:
    """About three digits, with a true minus sign."""
    size = abs(value)
    if math.isnan(value):
        return ""
    if size >= 1e9 or 0 < size < 1e-4:
        return f"{value:.2g}".replace("-", "−")
    decimals = 1 if size >= 100 else 2 if size >= 0.1 or size == 0 else 3 if size >= 0.01 else 4
    return f"{value:,.{decimals}f}".replace("-", "−")


def p_relation(value: float) -> str:
    """Return what follows the letter p in a sentence, such as `= .021` or `< .001`."""
    if value < 0.001:
        return "< .001"
    if value > 0.999:
        return "> .999"
    return f"= {p_value(value)}"


def p_value(value: float) -> str:
    return "" if math.isnan(value) else "<.001" if value < 0.001 else f"{value:.3f}".lstrip("0")
