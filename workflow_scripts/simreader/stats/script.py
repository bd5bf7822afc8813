"""Write an R script that repeats a table of fits without simreader.

The report hands the script out, with data in which readers have neutral labels. So it never names a
reader. It picks one by their place in the data, and runs on that copy as on the whole table.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from simreader.stats.coding import level_label
from simreader.stats.formula import Formula
from simreader.stats.groups import Group, select_rows
from simreader.stats.lme4 import EXACT_TEST, Fitted
from simreader.stats.r_session import SCRIPT_PARTS
from simreader.stats.readers import identifying_columns, neutral_labels
from simreader.stats.specs import FitSpec

type GroupFits = Sequence[tuple[Group, Fitted]]

_EMMEANS_METHODS = {"pairwise": "pairwise", "consecutive": "consec", "reference": "trt.vs.ctrl"}


def columns_needed(spec: FitSpec, formulas: Iterable[str]) -> list[str]:
    """Return the columns that the script of a fit with these formulas may read."""
    needed = [*spec.by, *spec.unpooled, *dict(spec.where)]
    for formula in formulas:
        needed += Formula(formula).columns
    if spec.chance:
        needed.append(spec.chance)
    return list(dict.fromkeys(needed))


class ValueWriter:
    """A writer gives the values of a table's columns as R code, without the names of readers."""

    def __init__(self, data: pd.DataFrame, columns: list[str]) -> None:
        self.columns = columns
        self._neutral_labels = {
            column: neutral_labels(data[column]) for column in identifying_columns(data, columns)
        }

    def names_readers(self, column: str) -> bool:
        """Say whether the script must not spell out this column's values."""
        return column in self._neutral_labels

    def definitions(self) -> Iterator[str]:
        """Yield the lines that must come before any code that picks a reader."""
        if self._neutral_labels:
            yield "# Readers are picked by their place, so any labels will do. anon3 is the third."
            yield f"PEOPLE <- lapply(data[{r_vector(self._neutral_labels)}], levels_of)"

    def vector(self, column: str, values: Iterable[object]) -> str:
        """Return the code for a vector of some of a column's values."""
        if not self.names_readers(column):
            return r_vector(values)
        readers = self._neutral_labels[column]
        places = {reader: place for place, reader in enumerate(readers, start=1)}
        wanted = ", ".join(str(places.get(reader, "NA_integer_")) for reader in values)
        return f"PEOPLE[[{r_literal(column)}]][c({wanted})]"

    def is_among(self, column: str, values: Iterable[object]) -> str:
        """Return the code that tests which rows have one of these values."""
        return f"data[[{r_literal(column)}]] %in% {self.vector(column, values)}"

    def fit_name(self, levels: dict[str, object]) -> str:
        """Return the name under which the script keeps the fit of these levels."""
        parts = []
        for column, level in levels.items():
            shown = self._neutral_labels.get(column, {}).get(level, level)
            parts.append(f"{column}: {shown}")
        return ", ".join(parts) or "all rows"


def r_script(
    spec: FitSpec, file: str, data: pd.DataFrame, fits: GroupFits, notes: Iterable[str]
) -> str:
    """Return the script that makes these fits from `file`, which holds `data`."""
    formulas = [group.formula.text for group, _ in fits if group.formula.text]
    writer = ValueWriter(data, [name for name in columns_needed(spec, formulas) if name in data])
    purpose = f"Repeats {spec.table().name}. Run it with: Rscript --vanilla {spec.script.name}"
    lines = [
        r_comment(purpose),
        *map(r_comment, notes),
        *(path.read_text("utf-8") for path in _function_files(spec, fits)),
        *data_lines(spec, file, data, writer),
    ]
    for group, fitted in fits:
        lines += _fit_lines(spec, group, fitted, writer)
    if spec.is_pooled:
        lines += _pooling_lines(fits, writer)
    lines.append("print(results, digits = 7)\n")
    return "\n".join(lines)


def data_lines(spec: FitSpec, file: str, data: pd.DataFrame, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that read `file` into `data`, and keep the rows that are fitted."""
    numbers = data[writer.columns].select_dtypes("number")
    yield f"data <- read_data({r_literal(file)}, numbers = {r_vector(numbers)})"
    yield from writer.definitions()
    for column, wanted in spec.where:
        if column in data:
            kept = select_rows(data, [(column, wanted)])[column].unique()
            yield f"data <- data[{writer.is_among(column, kept)}, , drop = FALSE]"


def _function_files(spec: FitSpec, fits: GroupFits) -> Iterator[Path]:
    """Yield the files of the R functions that the script calls."""
    yield SCRIPT_PARTS / "start.R"
    yield SCRIPT_PARTS / "controls.R"
    if any(fitted.engine == "glmer" for _, fitted in fits):
        yield SCRIPT_PARTS / "generalised.R"
    if spec.tests:
        yield SCRIPT_PARTS / "likelihood_ratio.R"
    if spec.contrasts:
        yield SCRIPT_PARTS / "contrasts.R"
    if spec.is_pooled:
        yield SCRIPT_PARTS / "pool_seeds.R"
    if spec.counts_seeds:
        yield SCRIPT_PARTS / "few_seeds.R"


def _fit_lines(spec: FitSpec, group: Group, fitted: Fitted, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that fit one group, and keep its tables in `results`."""
    name = writer.fit_name(group.levels)
    yield f"\n{r_comment(name)}"
    if fitted.terms.empty:
        yield r_comment(f"This could not be fitted. {spec.table().name} says why.")
        return
    yield from model_lines(spec, group, fitted, writer)
    if fitted.engine == EXACT_TEST:
        yield _keep_result(name, "share")
        return
    if spec.counts_seeds:
        yield _keep_result(name, "with_few_seeds(coefficients_of(model), model)")
    else:
        yield _keep_result(name, "coefficients_of(model)")
    if spec.tests:
        tests = f"lapply({r_vector(spec.tests)}, likelihood_ratio, model, formula)"
        yield _keep_result(f"{name}, likelihood ratios", f"do.call(rbind, {tests})")
    yield from _contrast_lines(spec, name)


def model_lines(spec: FitSpec, group: Group, fitted: Fitted, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that pick one group's `rows`, and fit their `model` or test their `share`."""
    conditions = [writer.is_among(column, [level]) for column, level in group.levels.items()]
    yield f"rows <- rows_with({' & '.join(conditions) or 'TRUE'})"
    if fitted.engine == EXACT_TEST:
        yield from _exact_test_lines(spec, group)
        return
    yield from _level_order_lines(spec, group, writer)
    yield from _coding_lines(group, fitted, writer)
    yield f"formula <- {group.formula}"
    yield from _search_lines(spec, fitted)


def _exact_test_lines(spec: FitSpec, group: Group) -> Iterator[str]:
    hits = _r_column(group.formula.response_columns[0])
    yield f"chance <- mean({_r_column(spec.chance)})"
    yield f"test <- binom.test(sum({hits}), nrow(rows), chance)"
    yield (
        "share <- data.frame(estimate = test$estimate, p = test$p.value, "
        "ci_low = test$conf.int[1], ci_high = test$conf.int[2], chance = chance)"
    )


def _level_order_lines(spec: FitSpec, group: Group, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that put factors' levels in the order that the study asks for."""

    def as_spelt_in_data(column: str, levels: Iterable[str]) -> str:
        examples = [select_rows(group.rows, [(column, [level])])[column][:1] for level in levels]
        return writer.vector(column, pd.concat(examples))

    formula_columns = group.formula.columns
    for column, order in spec.levels:
        if column in formula_columns:
            factor = _r_column(column)
            yield f"{factor} <- factor({factor}, {as_spelt_in_data(column, order)})"
    for column, level in spec.reference:
        if column in formula_columns:
            factor = _r_column(column)
            reference = f"as.character({as_spelt_in_data(column, [level])})"
            yield f"{factor} <- relevel(factor({factor}), {reference})"


def _coding_lines(group: Group, fitted: Fitted, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that give factors their contrast matrices."""
    for column, matrix in fitted.options.matrices.items():
        if writer.names_readers(column):
            readers = {level_label(reader): reader for reader in group.rows[column].unique()}
            levels = writer.vector(column, [readers[level_label(level)] for level in matrix.index])
            coefficient_names = "NULL"  # They would hold the readers' names.
        else:
            levels = r_vector(matrix.index)
            coefficient_names = r_vector(matrix.columns)
        factor = _r_column(column)
        codes = r_vector(matrix.to_numpy().ravel("F"))
        dimnames = f"list(NULL, {coefficient_names})"
        yield f"{factor} <- factor({factor}, {levels})"
        yield f"contrasts({factor}) <- matrix({codes}, {len(matrix)}, dimnames = {dimnames})"


def _search_lines(spec: FitSpec, fitted: Fitted) -> Iterator[str]:
    """Yield the lines that fit `model`, with the optimiser that gave the table."""
    family_name, link = fitted.options.family_in_r
    family = f'{family_name}("{link}")'
    if fitted.engine == "lm":
        yield "model <- lm(formula, rows)"
    elif fitted.engine == "glm":
        yield f"model <- glm(formula, {family}, rows)"
    elif fitted.engine == "glmer":
        yield f"model <- fit_generalised(formula, rows, {family}, {r_literal(fitted.optimiser)})"
    else:
        optimiser = fitted.optimiser
        if fitted.engine == "crossproducts":
            yield "# simreader searches more finely for the optimum, so the last digits can differ."
            optimiser = "nloptwrap"
        reml = "TRUE" if spec.reml else "FALSE"
        control = f"control_for({r_literal(optimiser)})"
        yield f"model <- in_any_unit(lmer(formula, rows, REML = {reml}, control = {control}), rows)"


def _contrast_lines(spec: FitSpec, name: str) -> Iterator[str]:
    for number, contrasts in enumerate(spec.contrasts, start=1):
        of = r_vector(contrasts.of) if contrasts.of else "NULL"
        by = r_vector(contrasts.by) if contrasts.by else "NULL"
        method = r_literal(_EMMEANS_METHODS[contrasts.method])
        call = f"contrasts_of(model, {of}, {by}, {method}, {r_literal(contrasts.adjust)})"
        yield _keep_result(f"{name}, contrasts {number}", call)


def _pooling_lines(fits: GroupFits, writer: ValueWriter) -> Iterator[str]:
    """Yield the lines that take each group's mean over its seeds."""
    fits_by_name: dict[str, list[tuple[Group, Fitted]]] = defaultdict(list)
    for group, fitted in fits:
        if not fitted.terms.empty:
            levels = {column: level for column, level in group.levels.items() if column != "model"}
            fits_by_name[writer.fit_name(levels)].append((group, fitted))
    yield "\n# Each group over its seeds\nby_model <- results\nresults <- list()"
    for name, fits_of_seeds in fits_by_name.items():
        _, first_fit = fits_of_seeds[0]
        function = "pool_shares" if first_fit.engine == EXACT_TEST else "pool_seeds"
        seed_names = r_vector(writer.fit_name(group.levels) for group, _ in fits_of_seeds)
        yield _keep_result(name, f"{function}(by_model[{seed_names}])")
    yield "print(by_model, digits = 7)"


def _keep_result(name: str, code: str) -> str:
    return f"results[[{r_literal(name)}]] <- {code}"


def _r_column(name: str | None) -> str:
    return f"rows[[{r_literal(name)}]]"


def r_vector(values: Iterable[object]) -> str:
    """Write some values as the R code of a vector."""
    literals = [r_literal(value) for value in values]
    return literals[0] if len(literals) == 1 else f"c({', '.join(literals)})"


def r_literal(value: object) -> str:
    """Write a value as R code. R reads a string as JSON writes it."""
    if pd.isna(value):
        return "NA"
    if pd.api.types.is_number(value) and not pd.api.types.is_bool(value):
        return f"{value:.15g}"
    return json.dumps(str(value), ensure_ascii=False)


def r_comment(text: str) -> str:
    """Write text as a comment of one line, so that none of it can be run."""
    return f"# {' '.join(text.split())}"
