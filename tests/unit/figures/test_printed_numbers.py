"""How numbers are rounded in figures, tables and sentences."""

import math

import pytest

from simreader.figures.numbers import format_number, format_p_value


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234.56, "1,234.6"),
        (-1.005e-2, "−0.010"),
        (0.5, "0.50"),
        (0, "0.00"),
        (3e12, "3e+12"),
        (math.nan, ""),
    ],
)
def test_numbers(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(("p", "text"), [(0.0004, "<.001"), (0.0461, ".046"), (1, "1.000")])
def test_p_values(p, text):
    assert format_p_value(p) == text
