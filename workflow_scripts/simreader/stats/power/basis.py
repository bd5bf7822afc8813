"""Takes one group of a finished fit as the basis for power, and says what it cannot tell."""

from collections.abc import Iterator, Mapping

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.tables import read_noted_table, read_table
from simreader.stats.formula import Formula
from simreader.stats.groups import selected
from simreader.stats.optima import optimum_key, read_optima
from simreader.stats.power.population import Population, population_of
from simreader.stats.specs import FitSpec

UNITS = ("seed", "model", "item")
_FEW = 10  # degrees of freedom, on which an SD's 95% interval spans a factor of 2.5
_NOTHING = 1e-3  # of the residual SD


def read_basis(spec: FitSpec, group: Mapping[str, str], term: str) -> tuple[Population, list[str]]:
    """The population, and the warnings that any answer from it must carry."""
    data, notes = read_noted_table(spec.data, spec.labels)
    for column in (each for each in (*UNITS[::-1], "label") if each not in data):
        raise SimreaderError(f"Its data have no column `{column}`, so none can be drawn anew.")
    stored, levels = _stored_group(spec, group)
    fit = stored.iloc[0]
    if fit["converged"] != "True":
        fate = "failed" if pd.isna(fit["term"]) else "did not converge"
        raise SimreaderError(f"The fit {fate}, so it has no variances to go by: {fit['message']}")
    if term not in set(stored["term"]):
        raise SimreaderError(f"It has no term '{term}'. {suggestion(term, stored['term'])}")
    formula = Formula(fit["formula"])
    columns = formula.columns
    rows = selected(data, [*spec.where, *levels.items()])
    optimum = read_optima(spec.optima).get(optimum_key(formula, rows))
    rows = rows[list(dict.fromkeys([*columns, *UNITS, "label"]))]
    rows = rows.assign(**{name: _factor(spec, rows[name]) for name in columns})
    rows = rows.dropna(subset=columns)
    if rows[columns[0]].isin([0, 1]).all():
        raise SimreaderError("Its response is 0 or 1, and only continuous ones can be simulated.")
    is_linear = (fit["family"], fit["link"]) == ("gaussian", "identity")
    if not is_linear or spec.coding or spec.levels:
        raise SimreaderError("Only a linear fit without `coding` or `levels` can be simulated.")
    if optimum is None and fit["engine"] != "lm":
        raise SimreaderError(f"{spec.optima} has no fit of these rows. Delete it, and run again.")
    population = population_of(formula, rows, spec.reml, optimum)
    estimates = stored.set_index("term")[["estimate", "se"]].astype(float)
    errors = (estimates["estimate"] - population.fixed).abs() / estimates["se"]
    if not (errors < 0.05).all():
        raise SimreaderError("Its saved fit does not give the estimates in the study's table.")
    _require_variances(population)
    warnings = list(_doubts(population, fit["singular"] == "True"))
    if pd.notna(fit["warning"]):
        warnings.append(f"The fit itself warns: {fit['warning']}.")
    if "order" in data and "list" in data:
        warnings.append("New items take old items' places in the lists, which get no longer.")
    return population, warnings + [f"About the data: {'; '.join(notes)}."] * bool(notes)


def _stored_group(
    spec: FitSpec, wanted: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """One group's rows of the table of fits, and the levels that pick its data."""
    table = read_table(spec.table_of_single_fits, as_text=True)
    names = {c: f"by_{c}" if f"by_{c}" in table else c for c in (*spec.by, *spec.unpooled)}
    groups = pd.DataFrame({c: table[n] for c, n in names.items() if n in table}, index=table.index)
    groups = groups.fillna("nan")
    for column in (each for each in wanted if each not in groups):
        raise SimreaderError(f"It is not made by `{column}`. {suggestion(column, groups.columns)}")
    chosen = selected(groups, [(column, [level]) for column, level in wanted.items()])
    if (chosen.empty and wanted) or (len(chosen.drop_duplicates()) > 1 and len(groups.columns)):
        varying = (
            groups.loc[:, groups.nunique() > 1] if len(groups.drop_duplicates()) > 1 else groups
        )
        choices = (
            " ".join(f'--group "{column}={level}"' for column, level in each.items())
            for each in varying.drop_duplicates().to_dict("records")
        )
        raise SimreaderError("\n  ".join(["Name one of its groups:", *choices]))
    return table.loc[chosen.index], {column: [chosen[column].iloc[0]] for column in chosen}


def _factor(spec: FitSpec, column: pd.Series) -> pd.Series:
    """Levels in the study's order, so that the terms mean what they do in its table."""
    reference = dict(spec.reference).get(str(column.name))
    levels = column.dropna().drop_duplicates()
    if column.dtype.kind in "iuf":
        if reference is None:
            return column
        column, levels = (
            each.map("{:.10g}".format, na_action="ignore")
            for each in (column, levels.sort_values())
        )
    first = sorted(levels, key=lambda level: str(level).casefold() != str(reference).casefold())
    return column.astype(pd.CategoricalDtype(first))


def _require_variances(population: Population) -> None:
    rows = population.rows
    for column in (each for each in UNITS if each in population.predictors):
        raise SimreaderError(f"`{column}` is a predictor in it, so no new {column} can be drawn.")
    if rows["model"].nunique() > 1 and population.seeds == 1:
        raise SimreaderError(
            "Its models have one seed each, which cannot show how much seeds differ. "
            "Run the study with three seeds or more."
        )
    if rows["model"].nunique() > 1 and population.deviation("model") is None:
        raise SimreaderError(
            "Its formula has no random term for models, so power would come out too high. "
            "Use a fit with `(1 | model)`."
        )
    # With one row an item, the residual is the items' variation.
    if population.deviation("item") is None and not rows["item"].is_unique:
        raise SimreaderError(
            "Its formula has no random term for items, so power would come out too high. "
            "Use a fit with `(1 | item)`, and several items."
        )


def _doubts(population: Population, is_singular: bool) -> Iterator[str]:
    models = population.rows["model"].nunique()
    if models == 1:
        yield "The fit is of one model. Power is for that model alone, and says nothing of seeds."
    freedom = {"model": models - population.rows["label"].nunique(), "item": population.items - 1}
    for column, degrees in freedom.items():
        deviation = population.deviation(column)
        if deviation is not None and deviation < _NOTHING * population.sigma:
            yield (
                f"The fit puts the variation between {column}s at 0, which is seldom true. "
                f"Power is then too high, and more {column}s are needed than it says."
            )
        elif 0 < degrees < _FEW:
            yield (
                f"The variation between {column}s rests on {degrees} degrees of freedom. "
                "It may be far off, and so may power."
            )
    if is_singular:
        yield (
            "The fit is singular: a variance is 0 or a correlation is ±1. "
            "The simulations take that as true, so power may be too high."
        )
    for term in population.random:
        if not set(term.by) & set(UNITS):
            yield f"`{':'.join(term.by)}` keeps its number of levels, however many items there are."
