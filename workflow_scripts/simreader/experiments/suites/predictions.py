"""SyntaxGym's prediction formulas, such as `[(5;%a%) > (5;%b%)] & [(*;%c%) < 20]`.

They are parsed into a tree and walked, and never run as code.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

type Regions = Mapping[str, Mapping[int, float]]  # an item's surprisals, by condition and region

_REFERENCE = r"\(\s*(\d+|\*)\s*;\s*%([^%]+)%\s*\)"
_SPELLINGS = {"[": "(", "]": ")", "&": " and ", "|": " or ", "=": "=="}
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
    ast.Eq: lambda left, right: math.isclose(left, right, rel_tol=1e-5, abs_tol=1e-3),
}
_LONGEST = 2000


class Prediction:
    def __init__(self, formula: str) -> None:
        """Raises ValueError unless this is a comparison of regions."""
        self.formula, self._references = formula, re.findall(_REFERENCE, formula)
        numbers = iter(range(len(self._references)))
        text = re.sub(_REFERENCE, lambda _: f" r{next(numbers)} ", formula)
        problem = ValueError(f"the prediction `{formula[:200]}` cannot be read")
        if len(formula) > _LONGEST or re.search(
            r"[^\s\d.()\[\]<>=&|+-]", re.sub(_REFERENCE, "", formula)
        ):
            raise problem
        try:
            self._tree = ast.parse(
                " ".join(text.translate(str.maketrans(_SPELLINGS)).split()), mode="eval"
            ).body
            outcome = self._walk(self._tree, [0.0] * len(self._references))
        except (SyntaxError, KeyError, RecursionError, ValueError) as error:
            raise problem from error
        if not isinstance(outcome, bool):
            raise problem

    def holds(self, item: Regions) -> bool:
        """Raises KeyError for a condition or region that the item lacks."""
        values = [
            sum(item[condition].values()) if region == "*" else item[condition][int(region)]
            for region, condition in self._references
        ]
        return bool(self._walk(self._tree, values))

    def _walk(self, node: ast.expr, values: list[float]) -> Any:
        match node:
            case ast.Name(name):
                return values[int(name[1:])]
            case ast.Constant(int() | float() as number):
                return number
            case ast.UnaryOp(ast.USub(), operand):
                return -self._walk(operand, values)
            case ast.BinOp(left, operation, right) | ast.Compare(left, [operation], [right]):
                return _OPERATIONS[type(operation)](
                    self._walk(left, values), self._walk(right, values)
                )
            case ast.BoolOp(joining, parts):
                return (all if isinstance(joining, ast.And) else any)(
                    [self._walk(p, values) for p in parts]
                )
        raise ValueError
