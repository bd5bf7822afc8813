"""Turns a kind's default fit into the one that the study file and its models call for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from simreader.core.model_specs import ModelEntry
from simreader.experiments.base.schema import Contrasts, Fit
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.figures.labels import model_labels
from simreader.stats.formula import columns_of_formula
from simreader.stats.specs import Coding, ContrastsSpec, FitSpec


def changed_fit(default: FitSpec, asked: Fit) -> FitSpec:
    """Return a kind's default fit, with the settings of one `fit` of the study file applied."""
    by = _columns_to_fit_apart(default, asked)
    if asked.formula:
        default = replace(
            default,
            formula=asked.formula,
            without_readers=None,
            groupings=(),
            optional_slope="",
            tests=(),
            counts_seeds=False,  # The user's own formula must give what lmerTest gives.
        )

    family = default.family
    if asked.family:
        family = asked.family
    elif asked.link:
        family = "gaussian"

    where = dict(default.where)
    for column, values in asked.where.items():
        where[column] = tuple(values)

    # A factor keeps its default coding unless the study says something else of it.
    codings = {coding.column: coding for coding in default.coding}
    levels = dict(default.levels)
    for column in asked.reference:
        codings.pop(column, None)
        levels.pop(column, None)
    codings |= {column: _coding(column, coding) for column, coding in asked.coding.items()}
    levels |= {column: tuple(order) for column, order in asked.levels.items()}

    asks_for_each_seed = bool({"model", "seed"} & set(asked.by or ()))
    return replace(
        default,
        by=by,
        pools_seeds=default.pools_seeds and not asks_for_each_seed,
        where=tuple(sorted(where.items())),
        reference=tuple(sorted(asked.reference.items())),
        reml=default.reml if asked.reml is None else asked.reml,
        tests=tuple(asked.test or default.tests),
        engine=asked.engine,
        family=family,
        link=asked.link,
        coding=tuple(coding for _, coding in sorted(codings.items())),
        levels=tuple(sorted(levels.items())),
        contrasts=tuple(_contrasts_spec(contrasts) for contrasts in asked.contrasts or ()),
        residuals=default.residuals if asked.residuals is None else asked.residuals,
    )


def _columns_to_fit_apart(default: FitSpec, asked: Fit) -> tuple[str, ...]:
    """Return the columns for each combination of whose values a separate fit is made."""
    if default.formula is None and not default.pools_seeds:
        # The default formula is made from the rows, as a contrast's is. Its `by` goes with it.
        if asked.by:
            return tuple(asked.by)
        return () if asked.formula else default.by

    # A column that the formula names must vary within a fit. If it describes the models, a fit
    # needs several of them, and so cannot be split by any other column that describes them.
    varying = set(columns_of_formula(asked.formula))
    if varying & set(MODEL_COLUMNS):
        varying |= set(MODEL_COLUMNS)
    kept = [column for column in default.by if column not in varying]
    return tuple(dict.fromkeys([*kept, *(asked.by or ())]))


def _coding(column: str, coding: str | Mapping[str, str]) -> Coding:
    if isinstance(coding, str):
        return Coding(column=column, scheme=coding)
    return Coding(column=column, scheme="", differences=tuple(coding.items()))


def _contrasts_spec(contrasts: Contrasts) -> ContrastsSpec:
    return ContrastsSpec(
        of=tuple(contrasts.of),
        by=tuple(contrasts.by or ()),
        method=contrasts.method,
        adjust=contrasts.adjust,
    )


def with_model_types_apart(fit: FitSpec, models: Iterable[ModelEntry]) -> FitSpec:
    """Fit networks, n-grams and pretrained models apart, unless the formula compares them.

    It compares them if it names a column, such as `architecture`, in which one type has only one
    value. That type could not be fitted alone.
    """
    models_by_type = defaultdict(list)
    for model in models:
        models_by_type[model.model_type].append(model)
    is_already_apart = "model" in fit.by or "label" in fit.by
    if len(models_by_type) < 2 or is_already_apart:
        return fit

    in_formula = set(columns_of_formula(fit.formula))
    for models_of_type in models_by_type.values():
        if in_formula & _constant_columns(models_of_type):
            return fit
    return replace(fit, unpooled=(*fit.unpooled, "model_type"))


def _constant_columns(models: Sequence[ModelEntry]) -> set[str]:
    """Return the columns in which all these models have the same value."""
    constant = set()
    for column in ("group", "corpus", "architecture", "size", "model_type"):
        if len({getattr(model, column) for model in models}) == 1:
            constant.add(column)
    if "size" in constant:
        constant.add("log_size")
    if len(set(model_labels(models).values())) == 1:
        constant.add("label")
    return constant
