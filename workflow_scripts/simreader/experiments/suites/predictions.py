"""SyntaxGym's prediction formulas, such as `[(5;%a%) > (5;%b%)] & [(*;%c%) < 20]`.

They are parsed into a tree and walked, and never run as code.
"""

import ast
import math
import operator
import random
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice, permutations
from typing import Any

type Regions = Mapping[str, Mapping[int, float]]  # an item's surprisals, by condition and region

_REFERENCE = r"\(\s*(\d+|\*)\s*;\s*%([^%]+)%\s*\)"
# & and | have one rank and are read from the left, as in syntaxgym-core. So both are parsed as
# `or`, and a `not` marks each operand that came after an &.
_SPELLINGS = {"[": "(", "]": ")", "&": " or not ", "|": " or ", "=": "=="}
_TIE = 1e-4  # bits. The same tokens differ by less, through rounding, in another batch.


def _is_less(left: float, right: float) -> bool | None:
    return None if abs(left - right) < _TIE else bool(left < right)


def all_hold(outcomes: Sequence[bool | None]) -> bool | None:
    """Return whether all hold, where None stands for a tie. One that fails settles it."""
    if False in outcomes:
        return False
    return None if None in outcomes else True


def _any_holds(outcomes: Sequence[bool | None]) -> bool | None:
    if True in outcomes:
        return True
    return None if None in outcomes else False


_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Lt: _is_less,
    ast.Gt: lambda left, right: _is_less(right, left),
    ast.Eq: lambda left, right: math.isclose(left, right, rel_tol=1e-5, abs_tol=1e-3),
}
_LONGEST = 2000
_DRAWS = 12_000


class Prediction:
    def __init__(self, formula: str) -> None:
        """Raises ValueError unless this is a comparison of regions."""
        self.formula, self.references = formula, re.findall(_REFERENCE, formula)
        numbers = iter(range(len(self.references)))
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
            outcome = self._walk(self._tree, [0.0] * len(self.references))
        except (SyntaxError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise problem from error
        if not isinstance(outcome, bool | None):
            raise problem

    def holds(self, item: Regions) -> bool | None:
        """Return whether an item bears it out, or None if that rests on a tie.

        Raises KeyError for a condition or region that the item lacks.
        """
        values = [
            sum(item[condition].values()) if region == "*" else item[condition][int(region)]
            for region, condition in self.references
        ]
        outcome: bool | None = self._walk(self._tree, values)
        return outcome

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
            case ast.BoolOp(_, [first, *rest]):
                holds = self._walk(first, values)
                for part in rest:
                    if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.Not):
                        holds = all_hold([holds, self._walk(part.operand, values)])
                    else:
                        holds = _any_holds([holds, self._walk(part, values)])
                return holds
        raise ValueError


@cache
def chance(formulas: tuple[str, ...]) -> float:
    """How often these predictions all hold if every region's surprisal is drawn at random."""
    predictions, draw = [Prediction(each) for each in formulas], random.Random(0)
    references = [each for prediction in predictions for each in prediction.references]
    conditions = sorted({condition for _, condition in references})
    regions = {1, *(int(region) for region, _ in references if region != "*")}
    hits: list[bool] = []
    while len(hits) < _DRAWS:
        drawn = [{region: draw.uniform(0, 20) for region in regions} for _ in conditions]
        # Each draw goes to the conditions in every order, so that a pair's chance is 0.5 exactly.
        for order in islice(permutations(drawn), 24):
            item = dict(zip(conditions, order, strict=True))
            hits.append(all(prediction.holds(item) for prediction in predictions))
    return round(sum(hits) / len(hits), 3)
