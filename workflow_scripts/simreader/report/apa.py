"""Writes a sentence in APA style for each row of a table of estimates."""

import math
from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from simreader.experiments.base.estimates.columns import Role, Verdict
from simreader.experiments.base.estimates.reading import answers_in
from simreader.figures.labels import Look, capitalised
from simreader.figures.numbers import format_number, format_p_relation


def apa_sentences(estimates: pd.DataFrame, look: Look) -> Iterator[Markup]:
    """Yield a sentence of HTML for each estimate that is tested. Users' text in it is escaped."""
    for answer in answers_in(estimates):
        if answer.role is Role.DETAIL:
            continue
        for levels, (_, row) in zip(answer.levels, answer.rows.iterrows(), strict=True):
            if row["verdict"] in (Verdict.UNSOUND, Verdict.NOT_TESTABLE):
                continue
            statement = row["statement"]
            if readers := look.phrases(levels, in_sentence=True):
                statement += f" for {readers}"
            parts = [capitalised(statement.replace("`", "")), *_statistics(row, answer.unit)]
            yield Markup(", ").join(parts) + "."


def _statistics(row: pd.Series, unit: str) -> Iterator[str]:
    if pd.notna(row["estimate"]):
        yield f"estimate = {format_number(row['estimate'])} {unit.replace('`', '')}".rstrip()
        if pd.notna(row["t"]):
            yield Markup("<i>SE</i> = {}").format(format_number(row["se"]))
        yield f"95% CI [{format_number(row['ci_low'])}, {format_number(row['ci_high'])}]"
    if pd.notna(row["t"]) or pd.notna(row["f"]):
        yield _test_statistic(row)
    if pd.notna(row["p"]):
        yield Markup("<i>p</i> {}").format(format_p_relation(row["p"]))
    if pd.notna(row["p_adjusted"]):
        yield Markup("Holm-adjusted <i>p</i> {}").format(format_p_relation(row["p_adjusted"]))


def _test_statistic(row: pd.Series) -> Markup:
    degrees_of_freedom = f"{row['df']:.2f}".removesuffix(".00").replace("inf", "∞")
    if pd.notna(row["f"]):
        return Markup("<i>F</i>({:g}, {}) = {:.2f}").format(
            row["f_df"], degrees_of_freedom, row["f"]
        )
    statistic = f"{row['t']:.2f}".replace("-", "−")
    if math.isinf(row["df"]):
        return Markup("<i>z</i> = {}").format(statistic)
    return Markup("<i>t</i>({}) = {}").format(degrees_of_freedom, statistic)
