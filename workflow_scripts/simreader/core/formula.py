"""Checks lme4 formulas. R runs whatever a formula calls, so only harmless functions get through."""

import re
import unicodedata

# None of these takes a function or its name, which is why `C` is missing.
FUNCTIONS = """I abs exp log log2 log10 log1p sqrt sign round floor ceiling sin cos pmin pmax
    ifelse is.na
mean median sd min max scale poly ns bs cut offset c factor as.factor ordered relevel droplevels
interaction as.numeric as.integer as.character dummy us diag cs ar1""".split()
_CONSTANTS = ("TRUE", "FALSE", "T", "F", "NA", "Inf")
_NAME = r"[^\W\d_][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L?|"[^"\\~]*"|'[^'\\~]*')
    |(?:splines::|lme4::)?(?P<function>{_NAME})\s*\(|(?P<argument>{_NAME})\s*=(?!=)
    |(?P<column>{_NAME}|`[^`\\~]+`)|(?P<operator>\|\||%in%|[<>=!]=|<(?!-)|[~+\-*/:^|,&>!])
    |(?P<open>\()|(?P<close>\)))""",
    re.VERBOSE,
)


def column_name(header: str) -> str:
    """A header as formulas know it: `Word Length` is `word_length`."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", header).casefold()).strip("_")


def formula_columns(formula: str) -> list[str]:
    """The columns that a formula names. Raises ValueError if it is not a plain model formula."""
    formula = formula.strip()
    if formula.count("~") != 1:
        raise ValueError("a formula has one ~, as in `effect ~ architecture + (1 | item)`")
    columns, calls, position, after_value = [], list[bool](), 0, False
    while position < len(formula):
        token = _TOKEN.match(formula, position)
        kind, sign = (token.lastgroup, token["operator"]) if token else (None, None)
        follows_value = kind in ("operator", "close") and sign != "!"
        fits = follows_value == after_value or sign == "-"
        # `=` names an argument only within a call. Anywhere else it would assign.
        if (
            not (token and fits)
            or (kind == "close" and not calls)
            or (kind == "argument" and calls[-1:] != [True])
        ):
            raise ValueError(f"the formula cannot be read from `{formula[position:].strip()}`")
        if kind == "function" and token[kind] not in FUNCTIONS:
            raise ValueError(f"a formula can call {', '.join(FUNCTIONS)}, but not {token[kind]}")
        if kind == "column" and token[kind] not in _CONSTANTS:
            columns.append(token[kind].strip("`"))
        calls = (
            calls[:-1]
            if kind == "close"
            else calls + [kind == "function"] * (kind in ("open", "function"))
        )
        position, after_value = token.end(), kind in ("number", "column", "close")
    if calls or not after_value:
        raise ValueError("the formula is unfinished, or lacks a closing bracket")
    if not re.search(_NAME + "|^1 ~", formula.partition("~")[0] + "~"):
        raise ValueError("a formula has the column to explain before its ~")
    return list(dict.fromkeys(columns))


def only_as_factor(formula: str, column: str) -> bool:
    """Whether the column stands only within `factor()`, or after the bar of a random effect."""
    name = rf"`?{re.escape(column)}`?"
    rest = re.sub(rf"(?<![\w.])(as\.)?factor\(\s*{name}\s*\)|\|\s*{name}\s*(?=\))", " + 1", formula)
    return not re.search(rf"(?<![\w.]){name}(?![\w.])", rest)
