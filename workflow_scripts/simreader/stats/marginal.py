"""Estimate means, slopes and differences from one restored model, by `R/script/estimates.R`."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.prose import as_text
from simreader.stats.estimands import Comparison, Estimand, FixedEffects
from simreader.stats.r_session import dict_to_r, r_interface, start_r, strings_to_r, table_from_r
from simreader.stats.script import r_literal, r_vector
from simreader.stats.specs import VERSUS

NOT_ESTIMABLE = "some combinations of the formula's factors have no data, so it cannot be estimated"


class Difference(Frozen):
    """A difference gives weights to one factor's levels. `columns` say in a table which it is."""

    name: str
    weights: dict[str, float]  # by the levels' names in R
    columns: dict[str, object]


class Request(Frozen):
    """A request is an estimand, cut down to one fit's formula and levels.

    Its fields are the arguments of `estimates_of` in `R/script/estimates.R`.
    """

    slopes: tuple[str, ...]
    compare: dict[str, list[Difference]]
    by: tuple[str, ...]
    as_levels: tuple[str, ...]
    jointly: bool
    counts_seeds: bool

    @property
    def in_r(self) -> str:
        """Return the call of `estimates_of` that an exported script makes."""
        arguments = ["model", "rows"]
        if self.slopes:
            arguments.append(f"slopes = {r_vector(self.slopes)}")
        if self.compare:
            factors = {name: _differences_as_code(pairs) for name, pairs in self.compare.items()}
            arguments.append(f"compare = {_named('list', factors)}")
        if self.by:
            arguments.append(f"by = {r_vector(self.by)}")
        if self.as_levels:
            arguments.append(f"as_levels = {r_vector(self.as_levels)}")
        if self.jointly:
            arguments.append("jointly = TRUE")
        if self.counts_seeds:
            arguments.append("counts_seeds = TRUE")
        return f"estimates_of({', '.join(arguments)})"

    def combinations(self) -> Iterator[dict[str, object]]:
        """Yield the columns that name each combination of differences, in the order of R's rows."""
        if self.jointly:
            yield {}
            return
        for differences in itertools.product(*reversed(self.compare.values())):
            columns: dict[str, object] = {}
            for difference in reversed(differences):
                columns |= difference.columns
            yield columns


def request_for(
    estimand: Estimand, effects: FixedEffects, rows: pd.DataFrame, counts_seeds: bool
) -> Request:
    """Return what one fit is asked. Raise ValueError if its rows lack a level that is compared."""
    others = [column for column in effects.columns if column not in estimand.predictors]
    by = [column for column in estimand.by if column in others]
    # A number with two values is a factor that someone has coded by hand.
    as_levels = [
        column
        for column in others
        if column not in effects.factors
        and (column in (*by, *estimand.as_levels) or rows[column].nunique() == 2)
    ]
    return Request(
        slopes=estimand.slopes,
        compare={
            comparison.factor: _differences(comparison, list(rows[comparison.factor].unique()))
            for comparison in estimand.comparisons
        },
        by=tuple(by),
        as_levels=tuple(as_levels),
        jointly=estimand.jointly,
        counts_seeds=counts_seeds,
    )


def _differences(comparison: Comparison, levels: list[object]) -> list[Difference]:
    factor = comparison.factor
    if comparison.weights:
        names = {as_text(level).casefold(): as_text(level) for level in levels}
        if missing := [name for name, _ in comparison.weights if name.casefold() not in names]:
            raise ValueError(f"`{factor}` is never '{missing[0]}' here")
        weights = {names[name.casefold()]: weight for name, weight in comparison.weights}
        return [Difference(name=factor, weights=weights, columns={})]
    return [
        Difference(
            name=f"{as_text(level)} - {as_text(other)}",
            weights={as_text(level): 1, as_text(other): -1},
            columns={factor: level, f"{VERSUS}{factor}": other},
        )
        for level, other in comparison.pairs(levels)
    ]


def answer(restored: Any, request: Request) -> pd.DataFrame:
    """Return R's table for a request, or raise ValueError with the reason why there is none."""
    columns = start_r()["estimates_of_saved"](
        restored,
        slopes=strings_to_r(request.slopes),
        compare=dict_to_r(
            {name: _differences_to_r(pairs) for name, pairs in request.compare.items()}
        ),
        by=strings_to_r(request.by),
        as_levels=strings_to_r(request.as_levels),
        jointly=request.jointly,
        counts_seeds=request.counts_seeds,
    )
    table = table_from_r(columns)
    if "fault" in table:
        raise ValueError(" ".join(table["fault"].iloc[0].split()))
    return table


def _differences_to_r(differences: list[Difference]) -> Any:
    number = r_interface().FloatSexpVector
    weights_by_name = {}
    for difference in differences:
        weights = {level: number([weight]) for level, weight in difference.weights.items()}
        weights_by_name[difference.name] = dict_to_r(weights)
    return dict_to_r(weights_by_name)


def _differences_as_code(differences: list[Difference]) -> str:
    weights_by_name = {}
    for difference in differences:
        weights = {level: r_literal(weight) for level, weight in difference.weights.items()}
        weights_by_name[difference.name] = _named("c", weights)
    return _named("list", weights_by_name)


def _named(function: str, code_by_name: Mapping[str, str]) -> str:
    arguments = ", ".join(f"{r_literal(name)} = {code}" for name, code in code_by_name.items())
    return f"{function}({arguments})"
