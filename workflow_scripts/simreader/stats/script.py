"""Writes an R script that repeats a table of fits without simreader."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from simreader.core.formula import formula_columns
from simreader.stats.groups import Group, selected
from simreader.stats.lme4 import Fitted
from simreader.stats.specs import Fit

_PARTS = Path(__file__).parents[1] / "resources/scripts"
_END = "\nprint(results, digits = 7)\n"
_METHODS = {"pairwise": "pairwise", "consecutive": "consec", "reference": "trt.vs.ctrl"}
_CONTROLS = {
    "bobyqa": 'lmerControl("bobyqa", optCtrl = list(maxfun = 2e5))',
    "nlminbwrap": 'lmerControl("nlminbwrap")',
    "Nelder_Mead": 'lmerControl("Nelder_Mead", optCtrl = list(maxfun = 2e5))',
}


def r_script(
    spec: Fit,
    file: str,
    data: pd.DataFrame,
    made: Sequence[tuple[Group, Fitted]],
    notes: Iterable[str],
) -> str:
    head = [
        f"Repeats {spec.table().name}. Run it with: Rscript --vanilla {spec.script.name}",
        *notes,
    ]
    numbers = _vector(data.select_dtypes("number"))
    lines = [*map(_comment, head), f"FILE <- {_literal(file)}", f"NUMBERS <- {numbers}\n"]
    parts = ["start.R", *["likelihood_ratio.R"] * bool(spec.tests)]
    parts += ["contrasts.R"] * bool(spec.contrasts)
    if spec.is_pooled:
        parts.append("pool_seeds.R")
    if spec.counts_seeds:
        parts.append("few_seeds.R")
    lines += [(_PARTS / name).read_text("utf-8") for name in parts]
    for column, values in (each for each in spec.where if each[0] in data):
        kept = selected(data, [(column, values)])[column].unique()
        lines.append(f"data <- data[{_among(column, kept)}, ]")
    for group, fitted in made:
        lines += _fit(spec, group, fitted)
    if spec.is_pooled:
        lines += _pooling(made)
    return "\n".join(lines) + _END


def _name(levels: dict[str, object]) -> str:
    return ", ".join(f"{column}: {level}" for column, level in levels.items()) or "all rows"


def _pooling(made: Sequence[tuple[Group, Fitted]]) -> Iterator[str]:
    """Yield the lines that take each group's mean over its seeds."""
    seeds: dict[str, list[tuple[Group, Fitted]]] = defaultdict(list)
    for group, fitted in made:
        if not fitted.terms.empty:
            levels = {column: level for column, level in group.levels.items() if column != "model"}
            seeds[_name(levels)].append((group, fitted))
    yield "\n# Each group over its seeds\nby_model <- results\nresults <- list()"
    for name, fits in seeds.items():
        function = "pool_shares" if fits[0][1].engine == "binom.test" else "pool_seeds"
        names = _vector(_name(group.levels) for group, _ in fits)
        yield f"results[[{_literal(name)}]] <- {function}(by_model[{names}])"
    yield "print(by_model, digits = 7)"


def _fit(spec: Fit, group: Group, fitted: Fitted) -> Iterator[str]:
    name = _name(group.levels)
    yield f"\n{_comment(name)}"
    if fitted.terms.empty:
        yield _comment(f"This could not be fitted: {fitted.message}")
        return
    wanted = " & ".join(_among(column, [level]) for column, level in group.levels.items())
    yield f"rows <- rows_with({wanted or 'TRUE'})"
    yield from _references(spec, group)
    if fitted.engine == "binom.test":
        hits, chance = (
            f"rows[[{_literal(c)}]]" for c in (*formula_columns(group.formula), spec.chance)
        )
        yield f"test <- binom.test(sum({hits}), nrow(rows), mean({chance}))"
        numbers = "estimate = test$estimate, p = test$p.value, ci_low = test$conf.int[1]"
        yield f"results[[{_literal(name)}]] <- data.frame({numbers}, ci_high = test$conf.int[2])"
        return
    family = '{}("{}")'.format(*fitted.extras.family_in_r)
    for column, matrix in fitted.extras.matrices.items():
        factor, codes = f"rows[[{_literal(column)}]]", _vector(matrix.to_numpy().ravel("F"))
        yield f"{factor} <- factor({factor}, {_vector(matrix.index)})"
        names = f"dimnames = list(NULL, {_vector(matrix.columns)})"
        yield f"contrasts({factor}) <- matrix({codes}, {len(matrix)}, {names})"
    if fitted.engine == "lm":
        yield f"model <- lm({group.formula}, rows)"
    elif fitted.engine == "glm":
        yield f"model <- glm({group.formula}, {family}, rows)"
    elif fitted.engine == "glmer":
        control = _CONTROLS.get(fitted.optimiser, 'lmerControl("nloptwrap")')
        yield f"model <- glmer({group.formula}, rows, {family}, g{control})"
    else:
        if fitted.engine == "crossproducts":
            yield "# simreader searches more finely for the optimum, so the last digits can differ."
        control = f", control = {c}" if (c := _CONTROLS.get(fitted.optimiser)) else ""
        yield f"model <- lmer({group.formula}, rows, REML = {str(spec.reml).upper()}{control})"
    table = "coefficients_of(model)"
    if spec.counts_seeds:
        table = f"with_few_seeds({table}, model)"
    yield f"results[[{_literal(name)}]] <- {table}"
    if spec.tests:
        tests = f"lapply({_vector(spec.tests)}, likelihood_ratio, model = model)"
        yield f"results[[{_literal(f'{name}, likelihood ratios')}]] <- do.call(rbind, {tests})"
    for number, each in enumerate(spec.contrasts, 1):
        factors = (_vector(names) if names else "NULL" for names in (each.of, each.by))
        arguments = ", ".join([*factors, _literal(_METHODS[each.method]), _literal(each.adjust)])
        title = _literal(f"{name}, contrasts {number}")
        yield f"results[[{title}]] <- contrasts_of(model, {arguments})"


def _references(spec: Fit, group: Group) -> Iterator[str]:
    for column, order in spec.levels:
        if column in formula_columns(group.formula):
            found = (selected(group.rows, [(column, [each])])[column][:1] for each in order)
            name = f"rows[[{_literal(column)}]]"
            yield f"{name} <- factor({name}, {_vector(pd.concat(found))})"
    for column, value in spec.reference:
        if column in formula_columns(group.formula):
            first = _literal(selected(group.rows, [(column, [value])])[column].iloc[0])
            name = f"rows[[{_literal(column)}]]"
            yield f"{name} <- relevel(factor({name}), as.character({first}))"


def _among(column: str, values: Iterable[object]) -> str:
    return f"data[[{_literal(column)}]] %in% {_vector(values)}"


def _vector(values: Iterable[object]) -> str:
    parts = list(map(_literal, values))
    return parts[0] if len(parts) == 1 else f"c({', '.join(parts)})"


def _literal(value: object) -> str:
    """R reads a string as JSON writes it."""
    if pd.isna(value):
        return "NA"
    if pd.api.types.is_number(value) and not pd.api.types.is_bool(value):
        return f"{value:.15g}"
    return json.dumps(str(value), ensure_ascii=False)


def _comment(text: str) -> str:
    return f"# {' '.join(text.split())}"
