"""Prepares the scorecard for the page and for LaTeX, paper by paper."""

from collections import Counter
from pathlib import Path

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_noted_table, read_table
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.experiments.base.tables import TableInfo
from simreader.figures.labels import Look
from simreader.report.format_fits import format_term
from simreader.report.shown_tables import Column, ReportTable, RowGroup
from simreader.scorecard.claims import CONTROL, MAIN
from simreader.scorecard.verdicts import NOT_RUN


class Paper(Frozen):
    """A paper has the scorecard's rows from one source, each with the text of its cells."""

    source: str
    scale: list[dict[str, str]]  # the rows that compare its scale and materials with the study's
    claims: list[dict[str, str]]  # all other rows

    @property
    def main_claims(self) -> list[dict[str, str]]:
        """Return the claims of the paper's abstract."""
        return [claim for claim in self.claims if claim["role"] == MAIN]

    @property
    def tally(self) -> Counter[str]:
        """Count the verdicts, without controls and without claims that are made of others."""
        return Counter(
            claim["verdict"]
            for claim in self.claims
            if claim["found"] != "all" and claim["role"] != CONTROL
        )


def read_papers(scorecard: Path, look: Look) -> list[Paper]:
    """Return the scorecard's rows, grouped by their source."""
    papers = []
    for source, rows in _read_claims(scorecard, look).groupby("source", sort=False):
        is_scale = rows["found"] == "scale"
        scale = rows[is_scale].to_dict("records")
        claims = rows[~is_scale].to_dict("records")
        papers.append(Paper(source=source, scale=scale, claims=claims))
    return papers


def format_scorecard(path: Path, info: TableInfo, look: Look) -> ReportTable:
    """Return the scorecard as one table, with a heading for each source."""
    claims = _read_claims(path, look)
    changes_with_model = claims["changes_with_model"] == "True"
    finding = claims["found"].replace({"all": "", "none": "no effect"})
    published = claims["published"].where(claims["published"] != "", finding)
    detail = (" (" + claims["detail"] + ")").where(claims["detail"] != "", "")
    mark = changes_with_model.map({True: " *", False: ""})
    legend = []
    if changes_with_model.any():
        legend.append(
            "* The verdict is another under the paper's formula, which lacks `(1 | model)`."
        )
    first_of_source = claims.loc[
        claims["source"] != claims["source"].shift(fill_value=""), "source"
    ]
    return ReportTable(
        path=path,
        info=info,
        columns=[
            Column(heading="Claim", cells=list(claims["claim"]), is_key=True),
            Column(heading="Published", cells=list(published)),
            Column(heading="Ours", cells=list(claims["ours"])),
            Column(heading="Verdict", cells=list(claims["verdict"] + detail + mark)),
        ],
        notes=read_noted_table(path)[1],
        groups={place: RowGroup(heading=source) for place, source in first_of_source.items()},
        legend=legend,
    )


def _read_claims(path: Path, look: Look) -> pd.DataFrame:
    """Read the scorecard without what only its author needs, such as which table was missing."""
    claims = read_table(path, as_text=True).fillna("")
    was_not_run = claims["run"] == "False"
    claims["why"] = claims["why"].map(look.with_names).mask(was_not_run, "")
    lacks_result = was_not_run & (claims["ours"] == "") & (claims["verdict"] != NOT_RUN)
    claims["ours"] = claims["ours"].mask(lacks_result, NOT_RUN)
    claims["beside"] = [_name_setting(setting, look) for setting in claims["beside"]]
    return claims


def _name_setting(setting: str, look: Look) -> str:
    """Put a cell such as `corpus=joined; size=32` into words."""
    names = []
    for condition in filter(None, setting.split("; ")):
        column, _, levels = condition.partition("=")
        if column == "term":
            names.append(format_term(levels, list(MODEL_COLUMNS), look))
        else:
            names.append(" or ".join(look.phrase(level, column) for level in levels.split("|")))
    return ", ".join(names)
