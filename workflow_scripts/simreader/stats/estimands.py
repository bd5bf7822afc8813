"""Say what is to be estimated from a fit, in terms that no coding of its formula changes."""

import itertools
import re
from collections.abc import Iterator, Sequence

import pandas as pd

from simreader.core import Frozen
from simreader.stats.formula import columns_of_terms
from simreader.stats.lme4 import fixed_terms, fixed_variables

_MOST_LEVELS_IN_ALL_PAIRS = 4
_NUMBER_AS_FACTOR = re.compile(r"(as\.)?(factor|ordered|relevel|interaction)\(")
# These cut a number into steps, which have neither a slope nor the column's own levels.
_STEPS = re.compile(r"\b(cut|ifelse|is\.na|dummy|sign|round|floor|ceiling)\(|[<>]|[=!]=|%in%")


class Comparison(Frozen):
    """A comparison is of one factor's levels.

    Attributes:
        factor: The column.
        weights: A weight for some of its levels, in any letter case, as 1 for `ambiguous` and -1
            for `unambiguous`. Without any, its levels are compared in pairs.
        order: In each pair, the level that comes first here is taken from the other. Levels that
            are not listed follow in alphabetical order.
    """

    factor: str
    weights: tuple[tuple[str, float], ...] = ()
    order: tuple[str, ...] = ()

    def pairs(self, levels: Sequence[object]) -> list[tuple[object, object]]:
        """Return all pairs of a few levels, or each of many levels with the first."""
        listed = [level for name in self.order for level in levels if str(level) == name]
        ordered = [*listed, *sorted(set(levels) - set(listed))]  # type: ignore[type-var]
        if len(ordered) > _MOST_LEVELS_IN_ALL_PAIRS:
            return [(level, ordered[0]) for level in ordered[1:]]
        return [(later, earlier) for earlier, later in itertools.combinations(ordered, 2)]


class Estimand(Frozen):
    """An estimand is a mean, a slope, a difference, or an interaction of slopes and differences.

    It is averaged over the levels of the formula's other factors, with equal weights, and other
    numbers are held at their means. With neither `slopes` nor `comparisons`, it is the mean.

    Attributes:
        slopes: The numeric predictors by which the response changes.
        comparisons: The factors between whose levels it differs.
        by: Each combination of these columns gets its own estimate, as far as the formula tells
            them apart. Separate fits always do.
        as_levels: Numeric predictors that are averaged over as factors are, such as `log_size`.
        jointly: Whether to give one F test of all the pairs, in the place of their estimates.
    """

    slopes: tuple[str, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    by: tuple[str, ...] = ()
    as_levels: tuple[str, ...] = ()
    jointly: bool = False

    @property
    def predictors(self) -> tuple[str, ...]:
        """Return the columns whose effect it is."""
        return (*self.slopes, *(comparison.factor for comparison in self.comparisons))

    @property
    def term(self) -> str:
        """Return its name in the column `term`, such as `mean`, `length` or `corpus:log_size`."""
        return ":".join(self.predictors) or "mean"


class FixedEffects(Frozen):
    """A formula's fixed effects are made of factors and numbers, which form its terms.

    Attributes:
        factors: The columns that have levels.
        numbers: The columns that have a slope.
        terms: The columns of each term. A number that is cut into steps is in neither list above.
    """

    factors: tuple[str, ...]
    numbers: tuple[str, ...]
    terms: tuple[tuple[str, ...], ...]

    @property
    def columns(self) -> list[str]:
        """Return the columns of all terms."""
        return list(dict.fromkeys(column for term in self.terms for column in term))

    def can_answer(self, estimand: Estimand) -> bool:
        """Say whether some term lets the response vary as the estimand asks."""
        factors = {comparison.factor for comparison in estimand.comparisons}
        if not (set(estimand.slopes) <= set(self.numbers) and factors <= set(self.factors)):
            return False
        wanted = set(estimand.predictors)
        return not wanted or any(wanted <= set(term) for term in self.terms)

    def estimands(self) -> Iterator[Estimand]:
        """Yield the effect of each term, with those that its interactions imply, or the mean."""
        if not self.terms:
            yield Estimand()
        effects: dict[frozenset[str], tuple[str, ...]] = {}
        for term in self.terms:
            usable = [column for column in term if column in (*self.factors, *self.numbers)]
            for count in range(1, len(usable) + 1):
                for columns in itertools.combinations(usable, count):
                    effects.setdefault(frozenset(columns), columns)
        for columns in sorted(effects.values(), key=len):
            yield Estimand(
                slopes=tuple(column for column in columns if column in self.numbers),
                comparisons=tuple(Comparison(name) for name in columns if name in self.factors),
            )


def fixed_effects_of(formula: str, coded: pd.DataFrame) -> FixedEffects:
    """Sort out a formula's fixed effects, given its columns as the fit has coded them."""
    factors = set(coded.select_dtypes("category"))
    in_steps = set()
    for variable in fixed_variables(formula):
        if _NUMBER_AS_FACTOR.match(variable):
            factors.update(columns_of_terms(variable))
        elif _STEPS.search(variable):
            in_steps.update(columns_of_terms(variable))
    terms = tuple(tuple(columns_of_terms(term)) for term in fixed_terms(formula))
    columns = dict.fromkeys(column for term in terms for column in term)
    return FixedEffects(
        factors=tuple(column for column in columns if column in factors),
        numbers=tuple(column for column in columns if column not in factors | in_steps),
        terms=terms,
    )
