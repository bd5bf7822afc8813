"""Writes estimates and p-values as people read them."""

import math


def format_number(value: float) -> str:
    """Write a number with about three digits and a true minus sign, and NaN as nothing."""
    if math.isnan(value):
        return ""
    size = abs(value)
    if size >= 1e9 or 0 < size < 1e-4:
        text = f"{value:.2g}"
    else:
        text = f"{value:,.{_decimals_for(size)}f}"
    return text.replace("-", "−")


def _decimals_for(size: float) -> int:
    """Return the decimals of a number's size, as that is once it has been rounded."""
    if size >= 99.995:
        return 1
    if size >= 0.0995 or size == 0:
        return 2
    if size >= 0.00995:
        return 3
    return 4


def format_interval(low: float, high: float) -> str:
    """Write an interval such as `[0.12, 0.34]`, and one without limits as nothing."""
    return "" if math.isnan(low) else f"[{format_number(low)}, {format_number(high)}]"


def format_p_relation(value: float) -> str:
    """Return what follows the letter p in a sentence, such as `= .021` or `< .001`."""
    if value < 0.001:
        return "< .001"
    if value > 0.999:
        return "> .999"
    return f"= {format_p_value(value)}"


def format_p_value(value: float) -> str:
    """Write a p-value for a table, such as `.021` or `<.001`, and NaN as nothing."""
    if math.isnan(value):
        return ""
    if value < 0.001:
        return "<.001"
    return f"{value:.3f}".lstrip("0")
