"""The questions that a factorial design is asked: main effects, interactions and simple effects."""

import itertools
from collections.abc import Iterator, Sequence

from simreader.core import Frozen
from simreader.stats.estimands import Comparison, Estimand
from simreader.stats.specs import VERSUS

from .specs import Factor

GROUPS = "people"  # the factor of readers' groups


class Difference(Frozen):
    """A difference is one of a question's estimates, as weights for the levels of its factors."""

    name: str  # such as `closure (Early - Late) at aspect Prog`
    weights: dict[str, dict[str, int]]
    columns: dict[str, str]  # that tell it from the question's other estimates in a table


class Question(Frozen):
    """A question is about one term, either overall or at each level of another factor."""

    term: tuple[Factor, ...]  # one factor for a main effect, and several for an interaction
    at_each: Factor | None = None
    jointly: bool = False  # whether one F test takes the place of the pairs of levels

    @property
    def estimand(self) -> Estimand:
        """Return what a fit is asked."""
        return Estimand(
            comparisons=tuple(comparison_of(factor) for factor in self.term),
            by=(self.at_each.name,) if self.at_each else (),
            jointly=self.jointly,
        )

    def follow_ups(self) -> list["Question"]:
        """Return the questions that say where this term's effect comes from."""
        if len(self.term) == 1:
            return [Question(term=self.term)] if self.jointly else []
        held_factors = self.term[-1:] if self.term[-1].name == GROUPS else self.term
        return [
            Question(term=tuple(factor for factor in self.term if factor != held), at_each=held)
            for held in held_factors
        ]

    def differences(self) -> Iterator[Difference]:
        """Yield each combination of its factors' pairs of levels, at each level that is held."""
        held_levels = self.at_each.levels if self.at_each else [""]
        combinations = itertools.product(*map(_pairs, self.term))
        for held_level, pairs in itertools.product(held_levels, combinations):
            names = []
            weights = {}
            columns: dict[str, str] = {}
            for factor, (level, other) in zip(self.term, pairs, strict=True):
                names.append(f"{factor.name} ({level} - {other})")
                weights[factor.name] = {level: 1, other: -1}
                if len(factor.levels) > 2:
                    columns |= {factor.name: level, f"{VERSUS}{factor.name}": other}
            name = " x ".join(names)
            if self.at_each:
                name += f" at {self.at_each.name} {held_level}"
                weights[self.at_each.name] = {held_level: 1}
                columns[self.at_each.name] = held_level
            yield Difference(name=name, weights=weights, columns=columns)


def main_questions(factors: Sequence[Factor]) -> list[Question]:
    """Return the main effects and interactions, with those of readers' groups last."""
    terms = [
        term
        for order in range(1, len(factors) + 1)
        for term in itertools.combinations(factors, order)
    ]
    return [Question(term=term) for term in sorted(terms, key=lambda term: term[-1].name == GROUPS)]


def comparison_of(factor: Factor) -> Comparison:
    """Return the first of two levels less the second, or else the pairs of more levels."""
    if len(factor.levels) == 2:
        return Comparison(factor.name, weights=tuple(zip(factor.levels, (1, -1), strict=True)))
    return Comparison(factor.name, order=factor.levels)


def _pairs(factor: Factor) -> list[tuple[str, ...]]:
    if len(factor.levels) == 2:
        return [factor.levels]
    return [tuple(map(str, pair)) for pair in comparison_of(factor).pairs(factor.levels)]
