"""Reads files of published claims, each of which says where in a study's tables to find ours."""

import math
import re
from collections.abc import Iterable
from itertools import product
from typing import Any

from simreader.core import Frozen, suggestion
from simreader.core.limits import CLAIM_CASES
from simreader.core.specs import TableSpec
from simreader.materials.tables.sheets import UserTable, column_name, read_sheet

type Selection = dict[str, list[str]]  # each column's values, of which each is a case of its own

BY_INTERVAL = ("positive", "negative", "none", "not positive", "not negative", "either")
BY_DIRECTION = ("higher", "lower")
UNJUDGED = ("baseline", "scale")
FINDINGS = (*BY_INTERVAL, *BY_DIRECTION, "all", *UNJUDGED)
# After a column's name in a selection, these stand for values that only the study's table knows.
BUT, BELOW = "!", "<"

MAIN, CONTROL = "main", "control"  # a claim of the paper's abstract, and one that is not counted

_REQUIRED = ("claim", "found")
_SELECTIONS = ("rows", "against", "beside")
_OPTIONAL = (
    "id", "source", "published", "p", "table", "column", *_SELECTIONS, "with_model", "parts",
    "bound", "note", "role", "needs",
)  # fmt: skip


class Claim(Frozen):
    id: str
    source: str
    claim: str
    found: str
    published: str  # as it is to be shown
    estimate: float  # the same as a number, or NaN
    p: str
    table: str
    column: str
    rows: Selection
    against: Selection  # what differs from `rows`, here and in `beside`
    beside: Selection
    with_model: str
    parts: list[str]
    bound: float  # under which an effect counts as none, or NaN
    note: str
    role: str
    needs: list[str]  # earlier claims whose effects must be there for this one to be testable

    @property
    def is_null(self) -> bool:
        return self.found == "none" or self.found.startswith("not ")

    @property
    def margin(self) -> float:
        """What our interval is held against, beside 0."""
        has_half = not self.is_null and not math.isnan(self.estimate)
        return abs(self.estimate) / 2 if has_half else self.bound


def cases(selection: Selection) -> list[dict[str, str]]:
    return [dict(zip(selection, values, strict=True)) for values in product(*selection.values())]


def read_claims(sheets: Iterable[TableSpec]) -> list[Claim]:
    claims: dict[str, Claim] = {}
    for sheet in sheets:
        table = _checked(read_sheet(sheet, _REQUIRED, _OPTIONAL))
        is_scale = table.cells["found"] == "scale"
        estimates = UserTable(table.name, table.cells[~is_scale]).numbers("published")
        bounds = table.numbers("bound")
        for row, cells in table.cells.iterrows():
            try:
                claim = _claim(cells.to_dict(), estimates.get(row, math.nan), bounds[row], claims)
            except ValueError as error:
                raise table.error(row, str(error)) from error
            claims[claim.id or f" {len(claims)}"] = claim
    return list(claims.values())


def _checked(table: UserTable) -> UserTable:
    for name in table.cells.columns.difference([*_REQUIRED, *_OPTIONAL]):
        # A column of the user's own is welcome, but a misspelt one of ours would change verdicts.
        advice = suggestion(name, (each for each in _OPTIONAL if each not in table.cells))
        if advice.startswith("Did you mean"):
            raise table.error(table.cells.index[0], f"the column `{name}` is not ours. {advice}")
    cells = table.cells.reindex(columns=[*_REQUIRED, *_OPTIONAL], fill_value="").astype(str)
    for name in ("id", "found", "parts", "role", "needs"):
        cells[name] = cells[name].str.casefold().str.split().str.join(" ")
    return UserTable(table.name, cells)


def _claim(
    cells: dict[str, str], estimate: float, bound: float, earlier: dict[str, Claim]
) -> Claim:
    found = cells["found"]
    parts, needs = (re.findall(r"[^\s,;]+", cells[name]) for name in ("parts", "needs"))
    if cells["role"] not in ("", MAIN, CONTROL):
        raise ValueError(f"`role` is '{cells['role']}'. It can be {MAIN}, {CONTROL} or empty.")
    if found not in FINDINGS:
        raise ValueError(f"`found` is '{found}'. {suggestion(found, FINDINGS)}")
    if cells["id"] in earlier:
        raise ValueError(f"the id '{cells['id']}' is taken by an earlier claim.")
    if (found == "all") != bool(parts):
        raise ValueError("`parts` and `found: all` go together.")
    judged = [name for name, claim in earlier.items() if claim.found not in UNJUDGED]
    for part in (each for each in [*parts, *needs] if each not in judged):
        raise ValueError(f"no earlier verdict has the id '{part}'. {suggestion(part, judged)}")
    if cells["table"] and (found in BY_DIRECTION) != bool(cells["against"]):
        raise ValueError("`against` goes with `higher` and `lower`, and they need it.")
    if estimate * {"positive": 1, "negative": -1}.get(found, 0) < 0:
        raise ValueError(f"`found` is {found}, but `published` is {estimate:g}.")
    if bound <= 0:
        raise ValueError(f"`bound` is the size of an effect, and must be above 0, not {bound:g}.")
    selections = {name: _selection(name, cells[name]) for name in _SELECTIONS}
    if math.prod(len(each) for s in selections.values() for each in s.values()) > CLAIM_CASES:
        raise ValueError(f"a claim can have {CLAIM_CASES:,} cases.")
    fields: dict[str, Any] = {
        **cells,
        **selections,
        **{name: cells[name].casefold().removesuffix(".tsv") for name in ("table", "with_model")},
        "published": cells["published"] if math.isnan(estimate) else _plain(cells["published"]),
        "column": cells["column"].casefold() or "estimate",
        "parts": parts,
        "needs": needs,
        "bound": bound,
    }
    return Claim(**fields, estimate=estimate)


def _plain(number: str) -> str:
    return number.replace(",", ".").replace("−", "-")


def _selection(name: str, text: str) -> Selection:
    selection = {}
    for condition in filter(str.strip, text.split(";")):
        column, _, values = condition.partition("=")
        if name == "against" and (below := re.fullmatch(r"([^=]+)<\s*ours\s*", condition)):
            column, values = column_name(below[1]) + BELOW, "ours"
        elif name == "rows" and column.endswith(BUT):
            column = column_name(column[:-1]) + BUT
        else:
            column = column_name(column)
        if not values.strip() or "=" in values or column in selection:
            raise ValueError(f"`{name}` should read like `corpus=english; size=32`, not '{text}'.")
        selection[column] = [" ".join(each.split()) for each in values.split("|")]
    return selection
