"""Take one group of a finished fit as the basis for power, and say what it cannot tell."""

from collections.abc import Iterator, Mapping

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.tables import read_noted_table, read_table
from simreader.stats.formula import Formula
from simreader.stats.groups import select_rows
from simreader.stats.optima import optimum_key, read_optima
from simreader.stats.power.population import Population, population_of
from simreader.stats.specs import LINEAR, FitSpec

UNITS = ("seed", "model", "item")  # A simulated study draws these anew.

# On this many degrees of freedom, a standard deviation's 95% interval spans a factor of 2.5.
_FEW_DEGREES_OF_FREEDOM = 10
_NEGLIGIBLE_DEVIATION = 1e-3  # as a share of the residual standard deviation
_LARGEST_DISCREPANCY = 0.05  # in standard errors, between the restored fit and the table


def read_basis(spec: FitSpec, group: Mapping[str, str], term: str) -> tuple[Population, list[str]]:
    """Return the population that one group's fit describes, and the warnings that go with it.

    `group` gives the levels that pick the group. Raise SimreaderError if its fit is no sound basis
    for the power to find `term`.
    """
    data, notes = read_noted_table(spec.data, spec.labels)
    if missing := [column for column in ("item", "model", "seed", "label") if column not in data]:
        raise SimreaderError(f"Its data have no column `{missing[0]}`, so none can be drawn anew.")
    coefficients, levels = _find_group(spec, group)
    fit = coefficients.iloc[0]
    if fit["converged"] != "True":
        fault = "failed" if pd.isna(fit["term"]) else "did not converge"
        raise SimreaderError(f"The fit {fault}, so it has no variances to go by: {fit['message']}")
    if term not in set(coefficients["term"]):
        raise SimreaderError(f"It has no term '{term}'. {suggestion(term, coefficients['term'])}")

    population = _restore_population(spec, fit, select_rows(data, [*spec.where, *levels.items()]))
    _check_estimates(population, coefficients)
    _check_variances(population)

    warnings = list(_doubts(population, is_singular=fit["singular"] == "True"))
    if pd.notna(fit["warning"]):
        warnings.append(f"The fit itself warns: {fit['warning']}.")
    if "order" in data and "list" in data:
        warnings.append("New items take old items' places in the lists, which get no longer.")
    if notes:
        warnings.append(f"About the data: {'; '.join(notes)}.")
    return population, warnings


def _find_group(
    spec: FitSpec, wanted: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return one group's rows of the table of fits, as text, and the levels that pick its data."""
    table = read_table(spec.table_of_single_fits, as_text=True)
    groups = pd.DataFrame(index=table.index)
    for column in (*spec.by, *spec.unpooled):
        name_in_table = f"by_{column}" if f"by_{column}" in table else column
        if name_in_table in table:
            groups[column] = table[name_in_table].fillna("nan")
    if unknown := [column for column in wanted if column not in groups]:
        hint = suggestion(unknown[0], groups.columns)
        raise SimreaderError(f"It is not made by `{unknown[0]}`. {hint}")
    chosen = select_rows(groups, [(column, [level]) for column, level in wanted.items()])
    matches_none = bool(wanted) and chosen.empty
    matches_several = len(groups.columns) > 0 and len(chosen.drop_duplicates()) > 1
    if matches_none or matches_several:
        raise SimreaderError("\n  ".join(["Name one of its groups:", *_group_options(groups)]))
    return table.loc[chosen.index], {column: [chosen[column].iloc[0]] for column in chosen}


def _group_options(groups: pd.DataFrame) -> Iterator[str]:
    """Yield the options of the command line that pick each group."""
    if len(groups.drop_duplicates()) > 1:
        groups = groups.loc[:, groups.nunique() > 1]
    for levels in groups.drop_duplicates().to_dict("records"):
        yield " ".join(f'--group "{column}={level}"' for column, level in levels.items())


def _restore_population(spec: FitSpec, fit: pd.Series, rows: pd.DataFrame) -> Population:
    """Return the population of a fit, given a row of its table and the data that it was made on."""
    formula = Formula(fit["formula"])
    columns = formula.columns
    optimum = read_optima(spec.optima).get(optimum_key(formula, rows))
    rows = rows[list(dict.fromkeys([*columns, *UNITS, "label"]))]
    rows = rows.assign(**{name: _as_fitted(spec, rows[name]) for name in columns})
    rows = rows.dropna(subset=columns)
    response = rows[columns[0]]
    if response.isin([0, 1]).all():
        raise SimreaderError("Its response is 0 or 1, and only continuous ones can be simulated.")
    if (fit["family"], fit["link"]) != LINEAR or spec.coding or spec.levels:
        raise SimreaderError("Only a linear fit without `coding` or `levels` can be simulated.")
    if optimum is None and fit["engine"] != "lm":
        raise SimreaderError(f"{spec.optima} has no fit of these rows. Delete it, and run again.")
    return population_of(formula, rows, reml=spec.reml, optimum=optimum)


def _as_fitted(spec: FitSpec, column: pd.Series) -> pd.Series:
    """Return a column with the study's order of levels, so that terms mean what its table's do."""
    reference = dict(spec.reference).get(str(column.name))
    levels = column.dropna().drop_duplicates()
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        if reference is None:
            return column
        column = column.map("{:.10g}".format, na_action="ignore")
        levels = levels.sort_values().map("{:.10g}".format)
    order = list(levels)
    if reference is not None:
        order.sort(key=lambda level: str(level).casefold() != reference.casefold())
    return column.astype(pd.CategoricalDtype(order))


def _check_estimates(population: Population, coefficients: pd.DataFrame) -> None:
    in_table = coefficients.set_index("term")[["estimate", "se"]].astype(float)
    discrepancies = (in_table["estimate"] - population.fixed).abs() / in_table["se"]
    if not (discrepancies < _LARGEST_DISCREPANCY).all():
        raise SimreaderError("Its saved fit does not give the estimates in the study's table.")


def _check_variances(population: Population) -> None:
    """Raise SimreaderError unless the fit says how much new models and new items would vary."""
    if fixed_units := [unit for unit in UNITS if unit in population.predictors]:
        unit = fixed_units[0]
        raise SimreaderError(f"`{unit}` is a predictor in it, so no new {unit} can be drawn.")
    has_several_models = population.rows["model"].nunique() > 1
    if has_several_models and population.seeds == 1:
        raise SimreaderError(
            "Its models have one seed each, which cannot show how much seeds differ. "
            "Run the study with three seeds or more."
        )
    if has_several_models and population.deviation("model") is None:
        raise SimreaderError(
            "Its formula has no random term for models, so power would come out too high. "
            "Use a fit with `(1 | model)`."
        )
    # With one row for each item, the residual is the items' variation.
    if population.deviation("item") is None and not population.rows["item"].is_unique:
        raise SimreaderError(
            "Its formula has no random term for items, so power would come out too high. "
            "Use a fit with `(1 | item)`, and several items."
        )


def _doubts(population: Population, is_singular: bool) -> Iterator[str]:
    """Yield a warning for each way in which the fit's variances may mislead."""
    model_count = population.rows["model"].nunique()
    if model_count == 1:
        yield "The fit is of one model. Power is for that model alone, and says nothing of seeds."
    degrees_of_freedom = {
        "model": model_count - population.rows["label"].nunique(),
        "item": population.items - 1,
    }
    for unit, df in degrees_of_freedom.items():
        deviation = population.deviation(unit)
        if deviation is not None and deviation < _NEGLIGIBLE_DEVIATION * population.sigma:
            yield (
                f"The fit puts the variation between {unit}s at 0, which is seldom true. "
                f"Power is then too high, and more {unit}s are needed than it says."
            )
        elif 0 < df < _FEW_DEGREES_OF_FREEDOM:
            yield (
                f"The variation between {unit}s rests on {df} degrees of freedom. "
                "It may be far off, and so may power."
            )
    if is_singular:
        yield (
            "The fit is singular: a variance is 0 or a correlation is ±1. "
            "The simulations take that as true, so power may be too high."
        )
    for term in population.random:
        if set(term.by).isdisjoint(UNITS):
            yield f"`{':'.join(term.by)}` keeps its number of levels, however many items there are."
