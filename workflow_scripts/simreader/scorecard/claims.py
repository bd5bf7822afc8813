"""Reads files of published claims, each of which says where in a study's tables to find ours."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Literal

from simreader.core import Frozen, suggestion
from simreader.core.columns import column_name
from simreader.core.errors import nearest_name
from simreader.core.limits import CLAIM_CASES
from simreader.core.specs import TableSpec
from simreader.materials.tables.sheets import UserTable, read_sheet

type Selection = dict[str, list[str]]  # each column's values, of which each is a case of its own
type Case = dict[str, str]  # one value for each column
type _Operator = Literal["=", "!=", "<"]

# What the column `found` can say, by how the claim is judged
BY_INTERVAL = ("positive", "negative", "none", "not positive", "not negative", "either")
BY_DIRECTION = ("higher", "lower")
DESCRIPTIVE = ("baseline", "scale")  # these get no verdict
FINDINGS = (*BY_INTERVAL, *BY_DIRECTION, "all", *DESCRIPTIVE)
_NULL_FINDINGS = ("none", "not positive", "not negative")

MAIN = "main"  # the role of a claim in the paper's abstract
CONTROL = "control"  # the role of a claim that is not counted

_REQUIRED_COLUMNS = ("claim", "found")
_OPTIONAL_COLUMNS = tuple(
    "id source published p table column rows against beside with_model parts bound note role "
    "needs".split()
)
_COLUMNS = (*_REQUIRED_COLUMNS, *_OPTIONAL_COLUMNS)


class Claim(Frozen):
    """A claim is one row of a user's file. `docs/reference/scorecard.md` explains the columns."""

    id: str
    source: str
    claim: str
    finding: str  # the column `found`, which is one of `FINDINGS`
    published: str  # the paper's estimate, as it is to be shown
    estimate: float  # the same as a number, or NaN
    p: str
    table: str
    column: str
    rows: Selection
    excluded: Selection  # from `size!=64` in `rows`: every other value in the table is a case
    against: Selection  # what differs from `rows` in the rivals
    against_smaller: list[str]  # from `size<ours` in `against`: every smaller value is a rival
    beside: Selection  # what differs from `rows` in a result that is shown but does not count
    with_model: str  # the table of the same fit with a term for the trained model
    parts: list[str]
    bound: float  # under which an effect counts as none, or NaN
    note: str
    role: str
    needs: list[str]  # earlier claims whose effects must be there for this one to be testable

    @property
    def is_null(self) -> bool:
        """Say whether the paper found no effect, or none in one direction."""
        return self.finding in _NULL_FINDINGS

    @property
    def has_several_parts(self) -> bool:
        """Say whether it is made of other claims, or can have more than one case."""
        return bool(self.parts or self.excluded) or len(cases_of(self.rows)) > 1

    @property
    def margin(self) -> float:
        """Return the size that our interval is compared with, beside 0."""
        if self.is_null or math.isnan(self.estimate):
            return self.bound
        return abs(self.estimate) / 2


def cases_of(selection: Selection) -> list[Case]:
    """Return every combination of a selection's values."""
    return [dict(zip(selection, values, strict=True)) for values in product(*selection.values())]


def read_claims(sheets: Iterable[TableSpec]) -> list[Claim]:
    """Read and check the claims in these files. A claim can refer to those of earlier files."""
    claims = []
    claims_by_id: dict[str, Claim] = {}
    for sheet in sheets:
        table = _read_claims_table(sheet)
        # What is published about a study's scale is free text.
        is_scale = table.cells["found"] == "scale"
        estimates = UserTable(table.name, table.cells[~is_scale]).numbers("published")
        bounds = table.numbers("bound")
        for row, cells in table.cells.iterrows():
            try:
                claim = _parse_claim(
                    cells.to_dict(),
                    estimate=estimates.get(row, math.nan),
                    bound=bounds[row],
                    earlier=claims_by_id,
                )
            except ValueError as error:
                raise table.error(row, str(error)) from error
            claims.append(claim)
            if claim.id:
                claims_by_id[claim.id] = claim
    return claims


def _read_claims_table(sheet: TableSpec) -> UserTable:
    """Read a file of claims with all of our columns, and with its keywords in lower case."""
    table = read_sheet(sheet, _REQUIRED_COLUMNS, _OPTIONAL_COLUMNS)
    absent = [name for name in _OPTIONAL_COLUMNS if name not in table.cells]
    for name in table.cells.columns.difference(_COLUMNS):
        # A column of the user's own is welcome, but a misspelt one of ours would change verdicts.
        if nearest_name(name, absent):
            advice = suggestion(name, absent)
            raise table.error(table.cells.index[0], f"the column `{name}` is not ours. {advice}")
    cells = table.cells.reindex(columns=list(_COLUMNS), fill_value="").astype(str)
    for name in ("id", "found", "parts", "role", "needs"):
        cells[name] = cells[name].str.casefold().str.split().str.join(" ")
    return UserTable(table.name, cells)


def _parse_claim(
    cells: dict[str, str], estimate: float, bound: float, earlier: Mapping[str, Claim]
) -> Claim:
    """Return the claim in one row. Raise ValueError, with the reason, if it is faulty."""
    _check_keywords(cells)
    _check_ids(cells, earlier)
    _check_comparison(cells, estimate, bound)

    rows = _parse_conditions("rows", cells["rows"])
    against = _parse_conditions("against", cells["against"])
    beside = _parse_conditions("beside", cells["beside"])
    case_count = 1
    for selection in (*rows.values(), *against.values(), *beside.values()):
        case_count *= math.prod(len(values) for values in selection.values())
    if case_count > CLAIM_CASES:
        raise ValueError(f"a claim can have {CLAIM_CASES:,} cases.")

    published = cells["published"]
    if not math.isnan(estimate):
        published = published.replace(",", ".").replace("−", "-")
    return Claim(
        id=cells["id"],
        source=cells["source"],
        claim=cells["claim"],
        finding=cells["found"],
        published=published,
        estimate=estimate,
        p=cells["p"],
        table=_table_name(cells["table"]),
        column=cells["column"].casefold() or "estimate",
        rows=rows["="],
        excluded=rows["!="],
        against=against["="],
        against_smaller=list(against["<"]),
        beside=beside["="],
        with_model=_table_name(cells["with_model"]),
        parts=_split_ids(cells["parts"]),
        bound=bound,
        note=cells["note"],
        role=cells["role"],
        needs=_split_ids(cells["needs"]),
    )


def _check_keywords(cells: dict[str, str]) -> None:
    if cells["role"] not in ("", MAIN, CONTROL):
        raise ValueError(f"`role` is '{cells['role']}'. It can be {MAIN}, {CONTROL} or empty.")
    if cells["found"] not in FINDINGS:
        raise ValueError(f"`found` is '{cells['found']}'. {suggestion(cells['found'], FINDINGS)}")


def _check_ids(cells: dict[str, str], earlier: Mapping[str, Claim]) -> None:
    if cells["id"] in earlier:
        raise ValueError(f"the id '{cells['id']}' is taken by an earlier claim.")
    parts = _split_ids(cells["parts"])
    if (cells["found"] == "all") != bool(parts):
        raise ValueError("`parts` and `found: all` go together.")
    judged = [claim.id for claim in earlier.values() if claim.finding not in DESCRIPTIVE]
    for name in (*parts, *_split_ids(cells["needs"])):
        if name not in judged:
            raise ValueError(f"no earlier verdict has the id '{name}'. {suggestion(name, judged)}")


def _check_comparison(cells: dict[str, str], estimate: float, bound: float) -> None:
    finding = cells["found"]
    if cells["table"] and (finding in BY_DIRECTION) != bool(cells["against"]):
        raise ValueError("`against` goes with `higher` and `lower`, and they need it.")
    if (finding == "positive" and estimate < 0) or (finding == "negative" and estimate > 0):
        raise ValueError(f"`found` is {finding}, but `published` is {estimate:g}.")
    if bound <= 0:
        raise ValueError(f"`bound` is the size of an effect, and must be above 0, not {bound:g}.")


def _split_ids(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _table_name(text: str) -> str:
    return text.casefold().removesuffix(".tsv")


def _parse_conditions(header: str, text: str) -> dict[_Operator, Selection]:
    """Read a cell such as `corpus=english; size!=32|64`, and sort its conditions by operator."""
    selections: dict[_Operator, Selection] = {"=": {}, "!=": {}, "<": {}}
    for condition in text.split(";"):
        if not condition.strip():
            continue
        column, operator, values = _split_condition(header, condition)
        column = column_name(column)
        if not values.strip() or "=" in values or column in selections[operator]:
            raise ValueError(
                f"`{header}` should read like `corpus=english; size=32`, not '{text}'."
            )
        selections[operator][column] = [" ".join(value.split()) for value in values.split("|")]
    return selections


def _split_condition(header: str, condition: str) -> tuple[str, _Operator, str]:
    """Return a condition's column, operator and values. Only `rows` has `!=`, and `against` `<`."""
    if header == "against" and (match := re.fullmatch(r"([^=]+)<\s*ours\s*", condition)):
        return match[1], "<", "ours"
    column, _, values = condition.partition("=")
    if header == "rows" and column.endswith("!"):
        return column.removesuffix("!"), "!=", values
    return column, "=", values
