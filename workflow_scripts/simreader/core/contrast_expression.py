"""An effect, such as `(a - b) - (c - d)`, as a weight for each condition. Parsed, never run."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

_OPERAND = re.compile(r"""[*/]\s*[\d.]+|[\d.]+\s*\*|"([^"]+)"|'([^']+)'|([\w.]+)""")
_DASHES = str.maketrans("−–", "--")
_ADVICE = "write a sum of conditions, such as `control - cognate` or `(a + b) / 2 - c`"


def condition_weights(effect: str) -> dict[str, float]:
    """Each condition's weight, under its name in lower case."""
    names: list[str] = []

    def placeholder(match: re.Match[str]) -> str:
        # A condition may be called `in`, `None` or `2a`, which Python's parser would not take.
        if match.lastindex is None:
            return match[0]
        names.append(match[match.lastindex].strip().casefold())
        return f" c{len(names) - 1} "

    try:
        tree = ast.parse(_OPERAND.sub(placeholder, effect).translate(_DASHES).strip(), mode="eval")
    except SyntaxError as error:
        raise ValueError(_ADVICE) from error
    weights: dict[str, float] = defaultdict(float)
    for index, weight in _terms(tree.body, 1.0):
        weights[names[index]] += weight
    if not any(weights.values()):
        raise ValueError("the conditions cancel out")
    return {name: weight for name, weight in sorted(weights.items()) if weight}


def _terms(node: ast.expr, weight: float) -> Iterator[tuple[int, float]]:
    match node:
        case ast.Name(name):
            yield int(name[1:]), weight
        case ast.UnaryOp(ast.USub(), operand):
            yield from _terms(operand, -weight)
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            yield from _terms(left, weight)
            yield from _terms(right, weight if isinstance(sign, ast.Add) else -weight)
        case ast.BinOp(ast.Constant(int() | float() as factor), ast.Mult(), operand):
            yield from _terms(operand, weight * factor)
        case ast.BinOp(operand, ast.Mult(), ast.Constant(int() | float() as factor)):
            yield from _terms(operand, weight * factor)
        case ast.BinOp(operand, ast.Div(), ast.Constant(int() | float() as divisor)) if divisor:
            yield from _terms(operand, weight / divisor)
        case _:
            raise ValueError(_ADVICE)
