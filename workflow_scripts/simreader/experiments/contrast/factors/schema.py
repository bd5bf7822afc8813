"""The key `factors`, with its checks."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from simreader.config.fields import Column, Level, Listed
from simreader.experiments import MODEL_COLUMNS

from .specs import Factor

# The tables and formulas of a contrast need these names.
_TAKEN_NAMES = {
    *MODEL_COLUMNS,
    *"reader item region people language measure position word words sentence context".split(),
    *"rt log_rt residual_rt correct contrast effect surprisal data mean sd".split(),
}

type _Levels = dict[str, list[str] | None]  # each level, with its conditions if they are listed


def _as_mapping(levels: Any) -> Any:
    """Let a list of levels stand for levels whose conditions are not listed."""
    if not isinstance(levels, list) or not all(isinstance(x, str | int | float) for x in levels):
        return levels
    if len(set(levels)) < len(levels):
        raise ValueError("a level is there twice")
    return dict.fromkeys(levels)


def _valid_levels(levels: _Levels) -> _Levels:
    if len({level.casefold() for level in levels}) < max(2, len(levels)):
        raise ValueError("should be two or more different levels, as in [ambiguous, unambiguous]")
    if any(levels.values()) and not all(levels.values()):
        raise ValueError("list the conditions of every level, or of none")
    conditions = [name.casefold() for names in levels.values() for name in names or ()]
    if repeated := [name for name in conditions if conditions.count(name) > 1]:
        raise ValueError(f"the condition '{repeated[0]}' can have only one level")
    return levels


def _valid_names(factors: dict[str, _Levels]) -> dict[str, _Levels]:
    for name in factors:
        if name in ("group", "people"):
            raise ValueError("name the column of readers' groups under `people`, as `groups`")
        if name in _TAKEN_NAMES or not name[:1].isalpha():
            raise ValueError(f"a factor cannot be called `{name}`. Give it another name")
    return factors


_FactorLevels = Annotated[
    dict[Level, Listed[Level] | None], BeforeValidator(_as_mapping), AfterValidator(_valid_levels)
]
Factors = Annotated[dict[Column, _FactorLevels], AfterValidator(_valid_names)]


def factor_specs(factors: dict[str, _Levels]) -> tuple[Factor, ...]:
    """Return the study's factors in the form that a job's spec holds."""
    specs = []
    for name, levels in factors.items():
        if name == "condition":  # All tables have the conditions in lower case.
            levels = {level.casefold(): conditions for level, conditions in levels.items()}
        conditions = [
            (condition.casefold(), level)
            for level, listed in levels.items()
            for condition in listed or ()
        ]
        specs.append(Factor(name=name, levels=tuple(levels), conditions=tuple(conditions)))
    return tuple(specs)
