"""The methods section says who was analysed, what was left out, and how their times were fitted."""

from collections.abc import Callable, Iterator

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.schema import Fit
from simreader.figures.labels import Look
from simreader.stats.formula import Formula

from ..schema import Contrast
from ..wording import name_of_measure
from .schema import People
from .specs import GROUP_COLUMNS, PEOPLE_FIT

type ReadTable = Callable[[str], pd.DataFrame]

_RESPONSES = {
    "log_rt": "the logarithm of the times",
    "log(rt)": "the logarithm of the times",
    "rt": "the times in milliseconds",
    "residual_rt": "the residual times",
}


def describe_people(contrast: Contrast, read_table: ReadTable) -> Iterator[str]:
    """Yield the sentences on people, from their table to their fits."""
    for table in contrast.people or ():
        yield from _describe_table(table, has_others=len(contrast.people or ()) > 1)
    counts = read_table("people.exclusions").astype({"people": str}).fillna({"reason": ""})
    yield from _describe_readers(counts[counts["unit"] == "readers"])
    yield from _describe_items(counts[counts["unit"] == "items"])
    others = counts[counts["unit"].isin(["trials", "times"])]
    for (unit, measure), rows in others.groupby(["unit", "measure"], sort=False, dropna=False):
        yield from _describe_share(rows, str(unit), measure)
    yield from _describe_fit(read_table(PEOPLE_FIT), contrast.people_fit)
    if not contrast.people_fit.formula and contrast.is_factorial_in_people:
        yield (
            "Factors had codes that sum to zero (±0.5, or Helmert's for more than two levels). "
            "Readers and items had all the uncorrelated random slopes that the design supports. "
            "Where a fit did not converge, the slopes of the highest order were taken out in turn, "
            "by items before by readers."
        )
    if contrast.factors:
        yield (
            "Effects were estimated with emmeans, and averaged over the other factors and the "
            "groups. An interaction with an unadjusted p under .05 was followed by its simple "
            "effects, whose tests were not adjusted."
        )


def _describe_table(table: People, *, has_others: bool) -> Iterator[str]:
    source = f" of {table.path}" if has_others else ""
    if table.measures:
        names = listed(name_of_measure(Look(), measure) for measure in table.measures)
        yield f"For people, the measures{source} were {names}."
    if reasons := table.exclude.reasons():
        yield f"The criteria for leaving out people's data{source} were: {listed(reasons)}."
    if table.exclude.shorter_than or table.exclude.longer_than or table.exclude.deviations:
        yield "The limits held for each recorded time, before any were added up over a region."
    if table.residual:
        yield (
            f"Each reader's remaining times were regressed on {listed(table.residual)}, over all "
            "words of all trials, and the residuals were added up over each region."
        )


def _by_group(counts: pd.DataFrame) -> str:
    """Return words such as ` (24 in German and 23 in Spanish)`, if there is more than one group."""
    totals = counts.groupby(GROUP_COLUMNS, sort=False, dropna=False)["count"].sum()
    groups = [
        f"{count:,} in “{people}”" + (f" reading {language}" if pd.notna(language) else "")
        for (people, language), count in totals.items()
    ]
    return f" ({listed(groups)})"


def _describe_readers(counts: pd.DataFrame) -> Iterator[str]:
    has_groups = len(counts.drop_duplicates(GROUP_COLUMNS)) > 1

    def readers(rows: pd.DataFrame) -> str:
        in_groups = _by_group(rows) if has_groups else ""
        return f"{counted(int(rows['count'].sum()), 'reader')}{in_groups}"

    left_out = counts[counts["reason"] != ""]
    if left_out.empty:
        yield f"All {readers(counts)} were analysed."
        return
    yield f"The data were of {readers(counts)}."
    for reason, rows in left_out.groupby("reason", sort=False):
        verb = "was" if rows["count"].sum() == 1 else "were"
        yield f"Of these, {readers(rows)} {verb} left out: {_in_prose(reason)}."
    yield f"That left {readers(counts[counts['reason'] == ''])}."


def _describe_items(counts: pd.DataFrame) -> Iterator[str]:
    has_several_tables = len(counts.drop_duplicates(GROUP_COLUMNS)) > 1
    for row in counts[counts["reason"] != ""].to_dict("records"):
        whose = f" of “{row['people']}”" if has_several_tables else ""
        verb = "was" if row["count"] == 1 else "were"
        yield (
            f"Of {row['of']} items{whose}, {row['count']} {verb} left out: "
            f"{_in_prose(row['reason'])}."
        )


def _describe_share(counts: pd.DataFrame, unit: str, measure: object) -> Iterator[str]:
    """Yield how many of all groups' remaining trials or times were left out, and why."""
    total = counts["count"].sum()
    left_out = counts[counts["reason"] != ""].groupby("reason", sort=False)["count"].sum()
    if left_out.empty:
        return
    what = "trials" if unit == "trials" else "times at the analysed regions"
    if isinstance(measure, str):
        what = f"values of {name_of_measure(Look(), measure)} at the analysed regions"
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
    if len(left_out) == 1:
        reasons = str(left_out.index[0])
    yield (
        f"Of the remaining {total:,} {what}, {left_out.sum():,} ({left_out.sum() / total:.1%}) "
        f"were left out ({reasons})."
    )


def _in_prose(reason: object) -> str:
    return str(reason).replace("is named in `exclude`", "is named in the study").replace("`", "")


def _describe_fit(fits: pd.DataFrame, settings: Fit) -> Iterator[str]:
    """Yield what was explained, and the codings that the study has chosen."""
    responses = dict.fromkeys(Formula(formula).response for formula in fits["formula"].dropna())
    # A measure of 0s and 1s stands in the column of times.
    if fits["binary_response"].eq(True).any():
        responses.pop("rt", None)
        yield "Measures of 0s and 1s were fitted as they were."
    if responses:
        yield f"The response was {listed(_RESPONSES.get(name, name) for name in responses)}."
    yield from settings.describe_codings()
