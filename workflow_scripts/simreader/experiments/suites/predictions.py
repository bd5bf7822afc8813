"""SyntaxGym's prediction formulas, such as `[(5;%a%) > (5;%b%)] & [(*;%c%) < 20]`.

A formula is respelled as a Python expression, and parsed into a tree. The tree is walked here, and
is never run as code. A comparison has three outcomes: true, false, and None for a tie.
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

type ItemScores = Mapping[str, Mapping[int, float]]  # by condition and region

# A reference is a region's number, or * for the whole sentence, and then a condition.
_REFERENCE = re.compile(r"\(\s*(\d+|\*)\s*;\s*%([^%]+)%\s*\)")
_WHOLE_SENTENCE = "*"
_FOREIGN_CHARACTER = re.compile(r"[^\s\d.()\[\]<>=&|+-]")  # outside the references
_LONGEST_FORMULA = 2000  # characters
# & and | have one rank and are read from the left, as in syntaxgym-core. So both are parsed as
# `or`, and a `not` marks each operand that came after an &.
_PYTHON_SPELLINGS = str.maketrans({"[": "(", "]": ")", "&": " or not ", "|": " or ", "=": "=="})
# Through rounding, the same tokens' scores differ by less than this from one batch to another.
_TIE_BITS = 1e-4

_CHANCE_TRIALS = 12_000
_MOST_ORDERS_OF_A_DRAW = 24  # These are all the orders of four conditions.


def all_hold(outcomes: Sequence[bool | None]) -> bool | None:
    """Return whether all hold, where None stands for a tie. One that fails settles it."""
    if False in outcomes:
        return False
    return None if None in outcomes else True


def _any_holds(outcomes: Sequence[bool | None]) -> bool | None:
    if True in outcomes:
        return True
    return None if None in outcomes else False


def _is_less(left: float, right: float) -> bool | None:
    if abs(left - right) < _TIE_BITS:
        return None
    return bool(left < right)


def _is_greater(left: float, right: float) -> bool | None:
    return _is_less(right, left)


def _is_equal(left: float, right: float) -> bool:
    return math.isclose(left, right, rel_tol=1e-5, abs_tol=1e-3)


_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Lt: _is_less,
    ast.Gt: _is_greater,
    ast.Eq: _is_equal,
}


class Prediction:
    """A prediction compares the scores of an item's regions, in one or more of its conditions."""

    def __init__(self, formula: str) -> None:
        """Parse a formula, and raise ValueError unless it is a comparison."""
        self.formula = formula
        self.references: list[tuple[str, str]] = _REFERENCE.findall(formula)  # region, condition
        self._variable_names = [f"r{index}" for index in range(len(self.references))]
        unreadable = ValueError(f"the prediction `{formula[:200]}` cannot be read")
        without_references = _REFERENCE.sub("", formula)
        if len(formula) > _LONGEST_FORMULA or _FOREIGN_CHARACTER.search(without_references):
            raise unreadable
        try:
            self._tree = ast.parse(_as_python(formula, self._variable_names), mode="eval").body
            # A trial on zeros meets every node of the tree, and so any that has no meaning here.
            outcome = _evaluate(self._tree, dict.fromkeys(self._variable_names, 0.0))
        except (SyntaxError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise unreadable from error
        if not isinstance(outcome, bool | None):
            raise unreadable

    def holds(self, item: ItemScores) -> bool | None:
        """Return whether an item bears the prediction out, or None if that rests on a tie.

        Raises:
            KeyError: The item lacks a condition or a region that the formula refers to.
        """
        variables = {}
        for name, (region, condition) in zip(self._variable_names, self.references, strict=True):
            if region == _WHOLE_SENTENCE:
                variables[name] = sum(item[condition].values())
            else:
                variables[name] = item[condition][int(region)]
        return _evaluate(self._tree, variables)


def _as_python(formula: str, variable_names: Sequence[str]) -> str:
    """Respell a formula for Python's parser, with a variable in the place of each reference."""
    remaining_names = iter(variable_names)
    with_variables = _REFERENCE.sub(lambda _: f" {next(remaining_names)} ", formula)
    return " ".join(with_variables.translate(_PYTHON_SPELLINGS).split())


def _evaluate(node: ast.expr, variables: Mapping[str, float]) -> Any:
    """Return a node's number or outcome. One with no meaning raises ValueError or KeyError."""
    match node:
        case ast.Name(id=name):
            return variables[name]
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand, variables)
        case ast.BinOp(left, operation, right) | ast.Compare(left, [operation], [right]):
            apply = _OPERATIONS[type(operation)]
            return apply(_evaluate(left, variables), _evaluate(right, variables))
        case ast.BoolOp(values=[first, *later_operands]):
            outcome = _evaluate(first, variables)
            for operand in later_operands:
                if isinstance(operand, ast.UnaryOp) and isinstance(operand.op, ast.Not):
                    outcome = all_hold([outcome, _evaluate(operand.operand, variables)])
                else:
                    outcome = _any_holds([outcome, _evaluate(operand, variables)])
            return outcome
    raise ValueError


@cache
def chance(formulas: tuple[str, ...]) -> float:
    """Return how often these predictions all hold if every region's score is drawn at random."""
    predictions = [Prediction(formula) for formula in formulas]
    condition_names = set()
    regions = {1}  # A reference to the whole sentence needs a region to sum.
    for prediction in predictions:
        for region, condition in prediction.references:
            condition_names.add(condition)
            if region != _WHOLE_SENTENCE:
                regions.add(int(region))
    conditions = sorted(condition_names)

    generator = random.Random(0)

    def draw_sentence() -> dict[int, float]:
        return {region: generator.uniform(0, 20) for region in regions}

    successes: list[bool] = []
    while len(successes) < _CHANCE_TRIALS:
        sentences = [draw_sentence() for _ in conditions]
        # Each draw goes to the conditions in every order, so that a pair's chance is 0.5 exactly.
        for order in islice(permutations(sentences), _MOST_ORDERS_OF_A_DRAW):
            item = dict(zip(conditions, order, strict=True))
            successes.append(all(prediction.holds(item) for prediction in predictions))
    return round(sum(successes) / len(successes), 3)
