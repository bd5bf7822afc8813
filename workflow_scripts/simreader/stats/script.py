"""Writes an R script that repeats a table of fits without simreader.

The report hands the script out, with data in which readers have neutral labels. So it never names a
reader. It picks one by their place in the data, and runs on that copy as on the whole table.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from simreader.stats.coding import label
from simreader.stats.formula import Formula
from simreader.stats.groups import Group, selected
from simreader.stats.lme4 import SCRIPT_PARTS, Fitted
from simreader.stats.readers import identifying_columns, neutral_labels
from simreader.stats.specs import FitSpec

type Fits = Sequence[tuple[Group, Fitted]]

_METHODS = {"pairwise": "pairwise", "consecutive": "consec", "reference": "trt.vs.ctrl"}


def columns_needed(spec: FitSpec, formulas: Iterable[str]) -> list[str]:
    """Return the columns that the script of a fit with these formulas may read."""
    needed = [*spec.by, *spec.unpooled, *dict(spec.where)]
    for formula in formulas:
        needed += Formula(formula).columns
    if spec.chance:
        needed.append(spec.chance)
    return list(dict.fromkeys(needed))


class _Values:
    """Writes the values of a table's columns as R code, without the names of readers."""

    def __init__(self, data: pd.DataFrame, columns: Iterable[str]) -> None:
        self._labels = {c: neutral_labels(data[c]) for c in identifying_columns(data, columns)}

    def names_readers(self, column: str) -> bool:
        return column in self._labels

    def definitions(self) -> Iterator[str]:
        if self._labels:
            yield "# Readers are picked by their place, so any labels will do. anon3 is the third."
            yield f"PEOPLE <- lapply(data[{_vector(self._labels)}], levels_of)"

    def vector(self, column: str, values: Iterable[object]) -> str:
        if not self.names_readers(column):
            return _vector(values)
        places = {value: place for place, value in enumerate(self._labels[column], 1)}
        wanted = ", ".join(str(places.get(value, "NA_integer_")) for value in values)
        return f"PEOPLE[[{_literal(column)}]][c({wanted})]"

    def among(self, column: str, values: Iterable[object]) -> str:
        return f"data[[{_literal(column)}]] %in% {self.vector(column, values)}"

    def name(self, levels: dict[str, object]) -> str:
        """Return the name under which the script keeps the fit of these levels."""
        shown = {c: self._labels.get(c, {}).get(level, level) for c, level in levels.items()}
        return ", ".join(f"{column}: {level}" for column, level in shown.items()) or "all rows"


def r_script(spec: FitSpec, file: str, data: pd.DataFrame, made: Fits, notes: Iterable[str]) -> str:
    """Return the script that makes these fits from `file`, which holds `data`."""
    needed = columns_needed(spec, (group.formula.text for group, _ in made if group.formula.text))
    columns = [name for name in needed if name in data]
    values = _Values(data, columns)
    lines = [
        _comment(f"Repeats {spec.table().name}. Run it with: Rscript --vanilla {spec.script.name}"),
        *map(_comment, notes),
        f"FILE <- {_literal(file)}",
        f"NUMBERS <- {_vector(data[columns].select_dtypes('number'))}\n",
        *(path.read_text("utf-8") for path in _parts(spec, made)),
        *values.definitions(),
    ]
    for column, wanted in spec.where:
        if column in data:
            kept = selected(data, [(column, wanted)])[column].unique()
            lines.append(f"data <- data[{values.among(column, kept)}, , drop = FALSE]")
    for group, fitted in made:
        lines += _fit(spec, group, fitted, values)
    if spec.is_pooled:
        lines += _pooling(made, values)
    return "\n".join([*lines, "print(results, digits = 7)\n"])


def _parts(spec: FitSpec, made: Fits) -> Iterator[Path]:
    """Yield the files of the R functions that the script calls."""
    yield SCRIPT_PARTS / "start.R"
    yield SCRIPT_PARTS / "controls.R"
    if any(fitted.engine == "glmer" for _, fitted in made):
        yield SCRIPT_PARTS / "generalised.R"
    if spec.tests:
        yield SCRIPT_PARTS / "likelihood_ratio.R"
    if spec.contrasts:
        yield SCRIPT_PARTS / "contrasts.R"
    if spec.is_pooled:
        yield SCRIPT_PARTS / "pool_seeds.R"
    if spec.counts_seeds:
        yield SCRIPT_PARTS / "few_seeds.R"


def _pooling(made: Fits, values: _Values) -> Iterator[str]:
    """Yield the lines that take each group's mean over its seeds."""
    seeds: dict[str, list[tuple[Group, Fitted]]] = defaultdict(list)
    for group, fitted in made:
        if not fitted.terms.empty:
            levels = {column: level for column, level in group.levels.items() if column != "model"}
            seeds[values.name(levels)].append((group, fitted))
    yield "\n# Each group over its seeds\nby_model <- results\nresults <- list()"
    for name, fits in seeds.items():
        function = "pool_shares" if fits[0][1].engine == "binom.test" else "pool_seeds"
        names = _vector(values.name(group.levels) for group, _ in fits)
        yield f"results[[{_literal(name)}]] <- {function}(by_model[{names}])"
    yield "print(by_model, digits = 7)"


def _fit(spec: FitSpec, group: Group, fitted: Fitted, values: _Values) -> Iterator[str]:
    name = values.name(group.levels)
    yield f"\n{_comment(name)}"
    if fitted.terms.empty:
        yield _comment(f"This could not be fitted. {spec.table().name} says why.")
        return
    wanted = " & ".join(values.among(column, [level]) for column, level in group.levels.items())
    yield f"rows <- rows_with({wanted or 'TRUE'})"
    if fitted.engine == "binom.test":
        hits, chance = _column(group.formula.response_columns[0]), _column(spec.chance)
        yield f"test <- binom.test(sum({hits}), nrow(rows), mean({chance}))"
        numbers = "estimate = test$estimate, p = test$p.value, ci_low = test$conf.int[1]"
        yield f"results[[{_literal(name)}]] <- data.frame({numbers}, ci_high = test$conf.int[2])"
        return
    yield from _references(spec, group, values)
    yield from _codings(group, fitted, values)
    yield f"formula <- {group.formula}"
    yield from _model(spec, fitted)
    table = "coefficients_of(model)"
    if spec.counts_seeds:
        table = f"with_few_seeds({table}, model)"
    yield f"results[[{_literal(name)}]] <- {table}"
    if spec.tests:
        tests = f"lapply({_vector(spec.tests)}, likelihood_ratio, model, formula)"
        yield f"results[[{_literal(f'{name}, likelihood ratios')}]] <- do.call(rbind, {tests})"
    for number, asked in enumerate(spec.contrasts, 1):
        factors = (_vector(names) if names else "NULL" for names in (asked.of, asked.by))
        arguments = ", ".join([*factors, _literal(_METHODS[asked.method]), _literal(asked.adjust)])
        title = _literal(f"{name}, contrasts {number}")
        yield f"results[[{title}]] <- contrasts_of(model, {arguments})"


def _model(spec: FitSpec, fitted: Fitted) -> Iterator[str]:
    family = '{}("{}")'.format(*fitted.options.family_in_r)
    if fitted.engine == "lm":
        yield "model <- lm(formula, rows)"
    elif fitted.engine == "glm":
        yield f"model <- glm(formula, {family}, rows)"
    elif fitted.engine == "glmer":
        yield f"model <- fit_generalised(formula, rows, {family}, {_literal(fitted.optimiser)})"
    else:
        optimiser = fitted.optimiser
        if fitted.engine == "crossproducts":
            yield "# simreader searches more finely for the optimum, so the last digits can differ."
            optimiser = "nloptwrap"
        control = f"control_for({_literal(optimiser)})"
        yield f"model <- lmer(formula, rows, REML = {str(spec.reml).upper()}, control = {control})"


def _references(spec: FitSpec, group: Group, values: _Values) -> Iterator[str]:
    """Yield the lines that put factors' levels in the order that the study asks for."""

    def in_data(column: str, wanted: Iterable[str]) -> str:
        firsts = (selected(group.rows, [(column, [level])])[column][:1] for level in wanted)
        return values.vector(column, pd.concat(firsts))

    used = group.formula.columns
    for column, order in spec.levels:
        if column in used:
            yield f"{_column(column)} <- factor({_column(column)}, {in_data(column, order)})"
    for column, level in spec.reference:
        if column in used:
            first = f"as.character({in_data(column, [level])})"
            yield f"{_column(column)} <- relevel(factor({_column(column)}), {first})"


def _codings(group: Group, fitted: Fitted, values: _Values) -> Iterator[str]:
    for column, matrix in fitted.options.matrices.items():
        levels, names = _vector(matrix.index), _vector(matrix.columns)
        if values.names_readers(column):
            spelt = {label(value): value for value in group.rows[column].unique()}
            levels = values.vector(column, [spelt[label(level)] for level in matrix.index])
            names = "NULL"
        yield f"{_column(column)} <- factor({_column(column)}, {levels})"
        codes, dimnames = _vector(matrix.to_numpy().ravel("F")), f"dimnames = list(NULL, {names})"
        yield f"contrasts({_column(column)}) <- matrix({codes}, {len(matrix)}, {dimnames})"


def _column(name: str | None) -> str:
    return f"rows[[{_literal(name)}]]"


def _vector(values: Iterable[object]) -> str:
    parts = list(map(_literal, values))
    return parts[0] if len(parts) == 1 else f"c({', '.join(parts)})"


def _literal(value: object) -> str:
    """Write a value as R code. R reads a string as JSON writes it."""
    if pd.isna(value):
        return "NA"
    if pd.api.types.is_number(value) and not pd.api.types.is_bool(value):
        return f"{value:.15g}"
    return json.dumps(str(value), ensure_ascii=False)


def _comment(text: str) -> str:
    return f"# {' '.join(text.split())}"
