"""Turn an effect such as `(a - b) - (c - d)` into a weight for each condition.

Python's parser reads the expression, but nothing in it is ever run.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

# The groups capture a condition's name. A number that multiplies or divides is in no group.
_OPERAND = re.compile(
    r"""
    [*/]\s*[\d.]+ | [\d.]+\s*\*
    | "([^"]+)" | '([^']+)' | ([\w.]+)
    """,
    re.VERBOSE,
)
_DASHES_TO_MINUS = str.maketrans("−–", "--")
_ADVICE = "write a sum of conditions, such as `control - cognate` or `(a + b) / 2 - c`"


def condition_weights(effect: str) -> dict[str, float]:
    """Return each condition's weight, under its name in lower case.

    Raise ValueError, with advice, if the effect is no weighted sum of conditions.
    """
    conditions: dict[str, str] = {}  # by their placeholders

    def replace_condition(match: re.Match[str]) -> str:
        # A condition may be called `in`, `None` or `2a`, which Python's parser would not take.
        if match.lastindex is None:
            return match[0]
        placeholder = f"c{len(conditions)}"
        conditions[placeholder] = match[match.lastindex].strip().casefold()
        return f" {placeholder} "

    expression = _OPERAND.sub(replace_condition, effect).translate(_DASHES_TO_MINUS).strip()
    try:
        tree = ast.parse(expression, mode="eval")
    except SyntaxError as error:
        raise ValueError(_ADVICE) from error
    weights: dict[str, float] = defaultdict(float)
    for placeholder, weight in _weighted_names(tree.body, 1.0):
        if placeholder not in conditions:
            raise ValueError(_ADVICE)
        weights[conditions[placeholder]] += weight
    if not any(weights.values()):
        raise ValueError("the conditions cancel out")
    return {condition: weight for condition, weight in sorted(weights.items()) if weight}


def _weighted_names(node: ast.expr, weight: float) -> Iterator[tuple[str, float]]:
    """Yield each name in an expression with its weight, given the weight of the whole."""
    match node:
        case ast.Name(name):
            yield name, weight
        case ast.UnaryOp(ast.USub(), operand):
            yield from _weighted_names(operand, -weight)
        case ast.BinOp(left, ast.Add(), right):
            yield from _weighted_names(left, weight)
            yield from _weighted_names(right, weight)
        case ast.BinOp(left, ast.Sub(), right):
            yield from _weighted_names(left, weight)
            yield from _weighted_names(right, -weight)
        case ast.BinOp(ast.Constant(int() | float() as factor), ast.Mult(), operand):
            yield from _weighted_names(operand, weight * factor)
        case ast.BinOp(operand, ast.Mult(), ast.Constant(int() | float() as factor)):
            yield from _weighted_names(operand, weight * factor)
        case ast.BinOp(operand, ast.Div(), ast.Constant(int() | float() as divisor)) if divisor:
            yield from _weighted_names(operand, weight / divisor)
        case _:
            raise ValueError(_ADVICE)
