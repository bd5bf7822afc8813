"""Checks lme4 formulas. R runs whatever a formula calls, so only a few functions get through."""

import re

FUNCTIONS = ("I", "abs", "exp", "factor", "log", "log2", "log10", "poly", "scale", "sqrt")

_TOKEN = re.compile(
    r"\s*(?:(?P<number>\d+(?:\.\d+)?)|(?P<function>[^\W\d_][\w.]*)\s*\("
    r"|(?P<column>[^\W\d_][\w.]*)|(?P<operator>\|\||[~+\-*/:^|,])|(?P<open>\()|(?P<close>\)))"
)


def formula_columns(formula: str) -> list[str]:
    """The columns that a formula names. Raises ValueError if it is not a plain model formula."""
    formula = formula.strip()
    if formula.count("~") != 1:
        raise ValueError("a formula has one ~, as in `effect ~ architecture + (1 | item)`")
    columns, position, depth, after_value = [], 0, 0, False
    while position < len(formula):
        token = _TOKEN.match(formula, position)
        kind = token.lastgroup if token else None
        follows_value = kind in ("operator", "close")
        is_sign = token is not None and token["operator"] == "-"
        depth += (kind in ("open", "function")) - (kind == "close")
        if token is None or depth < 0 or (follows_value != after_value and not is_sign):
            raise ValueError(f"the formula cannot be read from `{formula[position:].strip()}`")
        if kind == "function" and token[kind] not in FUNCTIONS:
            raise ValueError(f"a formula can call {', '.join(FUNCTIONS)}, but not {token[kind]}")
        if kind == "column":
            columns.append(token[kind])
        position, after_value = token.end(), kind in ("number", "column", "close")
    if depth or not after_value:
        raise ValueError("the formula is unfinished, or lacks a closing bracket")
    return list(dict.fromkeys(columns))
