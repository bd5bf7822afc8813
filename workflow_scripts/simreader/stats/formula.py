"""Read and build lme4 formulas, and name the lagged terms of spillover.

R runs whatever a formula calls, so only harmless functions get through.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from simreader.core import Frozen

# None of these takes a function or its name, which is why `C` is missing.
FUNCTIONS = """
    I abs exp log log2 log10 log1p sqrt sign round floor ceiling sin cos pmin pmax ifelse is.na
    mean median sd min max scale poly ns bs cut offset c
    factor as.factor ordered relevel droplevels interaction as.numeric as.integer as.character
    dummy us diag cs ar1
""".split()
_CONSTANTS = ("TRUE", "FALSE", "T", "F", "NA", "Inf")
_NAME = r"[^\W\d_][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:
        (?P<literal> (?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L? | "[^"\\~]*" | '[^'\\~]*' )
        | (?:splines::|lme4::)? (?P<function> {_NAME} ) \s*\(
        | (?P<argument> {_NAME} ) \s*=(?!=)
        | (?P<column> {_NAME} | `[^`\\~]+` )
        | (?P<operator> \|\| | %in% | [<>=!]= | <(?!-) | [~+\-*/:^|,&>!] )
        | (?P<open> \( )
        | (?P<close> \) )
    )""",
    re.VERBOSE,
)


class Formula(Frozen):
    """A formula is a model in lme4's notation. Specs and tables hold its `text`."""

    text: str

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of(cls, response: str, terms: Iterable[str]) -> Self:
        """Return the formula with these terms, or with only an intercept if there are none."""
        return cls(f"{response} ~ {' + '.join(terms) or 1}")

    @property
    def response(self) -> str:
        """Return the left side as it was written, such as `log(rt)`."""
        return self.text.partition("~")[0].strip()

    @property
    def response_columns(self) -> list[str]:
        """Return the columns that the left side names."""
        return Formula.of(self.response, []).columns

    @property
    def columns(self) -> list[str]:
        """Return the columns that it names. Raise ValueError if it is no plain model formula."""
        if self.text.count("~") != 1:
            raise ValueError("a formula has one ~, as in `effect ~ architecture + (1 | item)`")
        columns = _scan_columns(self.text.strip())
        if self.response != "1" and not re.search(_NAME, self.response):
            raise ValueError("a formula has the column to explain before its ~")
        return columns

    def check(self) -> None:
        """Raise ValueError, with the reason, unless this is a plain model formula."""
        _ = self.columns

    @property
    def has_random_effects(self) -> bool:
        """Say whether any term has a bar."""
        return "|" in self.text

    @property
    def is_plain_mean(self) -> bool:
        """Say whether it asks only for the mean of one column, as `correct ~ 1` does."""
        return bool(re.fullmatch(r"\w+ ?~ ?1", self.text))

    def explains(self, column: str | None) -> bool:
        """Say whether the fitted values are those of this column, with no transform or offset."""
        return self.response == column and "offset(" not in self.text

    def starts_with_column(self, column: str) -> bool:
        """Say whether the left side begins with this column, outside any function."""
        return bool(re.match(rf"{re.escape(column)}(?![\w.])", self.text))

    def with_response(self, response: str) -> "Formula":
        """Return the same model of another response."""
        _, _, right_side = self.text.partition("~")
        return Formula(f"{response} ~{right_side}")

    def has_only_as_factor(self, column: str) -> bool:
        """Say whether the column stands only within `factor()`, or after a random effect's bar."""
        name = rf"`?{re.escape(column)}`?"
        as_factor = rf"(?<![\w.])(as\.)?factor\(\s*{name}\s*\)|\|\s*{name}\s*(?=\))"
        without_factors = re.sub(as_factor, " + 1", self.text)
        return not re.search(rf"(?<![\w.]){name}(?![\w.])", without_factors)


def columns_of_formula(text: str | None) -> list[str]:
    """Return the columns of a formula that a study or a spec may have left out."""
    return Formula(text).columns if text else []


def columns_of_terms(*terms: str) -> list[str]:
    """Return the columns that these terms of a right side name."""
    return Formula.of("1", terms).columns


def _scan_columns(text: str) -> list[str]:
    """Read a formula token by token, and return its columns in the order of their first use."""
    columns = []
    open_brackets: list[str] = []  # "function" or "open" for each, with the innermost last
    position = 0
    is_after_value = False
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None or not _may_stand_here(token, is_after_value, open_brackets):
            raise ValueError(f"the formula cannot be read from `{text[position:].strip()}`")
        role = token.lastgroup
        if role == "function" and token[role] not in FUNCTIONS:
            raise ValueError(f"a formula can call {', '.join(FUNCTIONS)}, but not {token[role]}")
        if role == "column" and token[role] not in _CONSTANTS:
            columns.append(token[role].strip("`"))
        elif role in ("open", "function"):
            open_brackets.append(role)
        elif role == "close":
            open_brackets.pop()
        position = token.end()
        is_after_value = role in ("literal", "column", "close")
    if open_brackets or not is_after_value:
        raise ValueError("the formula is unfinished, or lacks a closing bracket")
    return list(dict.fromkeys(columns))


def _may_stand_here(token: re.Match[str], is_after_value: bool, open_brackets: list[str]) -> bool:
    """Say whether a token may follow what has been read: values and operators must alternate."""
    role = token.lastgroup
    if role == "close" and not open_brackets:
        return False
    # `=` names an argument only within a call. Anywhere else it would assign.
    if role == "argument" and open_brackets[-1:] != ["function"]:
        return False
    if token["operator"] == "-":  # A minus can stand between two values, or before one.
        return True
    needs_value_before = role in ("operator", "close") and token["operator"] != "!"
    return needs_value_before == is_after_value


class LaggedTerm(NamedTuple):
    """Such a term is a predictor's value `lag` words back, or at the word itself for lag 0."""

    predictor: str
    lag: int

    @classmethod
    def from_column(cls, column: str) -> Self:
        """Recognise a column such as `surprisal_1`. Any other is its own predictor, at lag 0."""
        if match := re.fullmatch(r"(.+)_([1-9])", column):
            return cls(predictor=match[1], lag=int(match[2]))
        return cls(predictor=column, lag=0)

    @property
    def column(self) -> str:
        """Return the name by which tables and formulas know it."""
        return f"{self.predictor}_{self.lag}" if self.lag else self.predictor
