"""Writes a table of estimates as paragraphs in APA style, with one for each question."""

import math
from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from simreader.core import Frozen
from simreader.core.prose import listed
from simreader.experiments.base.estimates.columns import Role, Verdict
from simreader.experiments.base.estimates.reading import Answer, answers_in
from simreader.figures.labels import Look, capitalised
from simreader.figures.numbers import format_interval, format_number, format_p_relation
from simreader.report.clauses import for_whom
from simreader.stats.lme4 import EXACT_TEST

_MOST_SENTENCES = 24  # of one question
_MOST_FORMULAS = 3
_MODELS = {
    "lm": "a linear regression",
    "glm": "a generalised linear model",
    "lme4": "a linear mixed-effects model",
    "crossproducts": "a linear mixed-effects model",
    "glmer": "a generalised linear mixed-effects model",
    EXACT_TEST: "an exact binomial test",
}


class ApaParagraph(Frozen):
    """A paragraph answers one question. Users' text in its markup is escaped.

    Attributes:
        question: Its heading.
        model: The sentences on what was fitted, unless the last paragraph had the same.
        results: A sentence for each estimate that has a test.
        omitted: How many more estimates there are.
    """

    question: str
    model: str
    results: list[Markup]
    omitted: int


def apa_paragraphs(estimates: pd.DataFrame, look: Look) -> Iterator[ApaParagraph]:
    """Yield a paragraph for each question that has a sound test, but for the figures' points."""
    previous_model = ""
    for answer in answers_in(estimates):
        is_tested = ~answer.rows["verdict"].isin([Verdict.UNSOUND, Verdict.NOT_TESTABLE])
        tested = answer.rows[is_tested]
        if answer.role is Role.DETAIL or tested.empty:
            continue
        # A factorial experiment asks many questions of one fit, which is described once.
        model = " ".join(_describe_model(tested))
        sentences = [model] if model != previous_model else []
        previous_model = model
        sentences += describe_averaging(tested)
        yield ApaParagraph(
            question=capitalised(answer.question),
            model=" ".join(sentences).strip(),
            results=list(_sentences(answer, list(tested.index[:_MOST_SENTENCES]), look)),
            omitted=max(0, len(tested) - _MOST_SENTENCES),
        )


def _describe_model(rows: pd.DataFrame) -> Iterator[str]:
    fits = rows.dropna(subset="engine")
    models = [_name_model(fit) for _, fit in fits.iterrows()]
    if distinct := list(dict.fromkeys(models)):
        if len(distinct) > _MOST_FORMULAS:
            distinct = [*distinct[:_MOST_FORMULAS], "others like them"]
        yield f"We analysed the data with {listed(distinct, 'or')}."
    if rows["p_adjusted"].notna().any():
        adjustments = rows.loc[rows["p_adjusted"].notna(), "adjustment"].unique()
        yield f"We adjusted the p-values for multiple testing ({'; '.join(adjustments)})."


def _name_model(fit: pd.Series) -> str:
    model = _MODELS.get(fit["engine"], "a regression")
    if fit["engine"] == EXACT_TEST:
        return model
    details = f"`{fit['formula']}`"
    if fit["engine"] in ("glm", "glmer"):
        details += f"; {fit['family'].replace('_', ' ')} family, {fit['link']} link"
    return f"{model} ({details})"


def describe_averaging(rows: pd.DataFrame) -> Iterator[str]:
    """Yield the sentence on what some estimates are averaged over, if on anything."""
    phrases = [
        f"taken {words}" if words.startswith("at ") else f"averaged over {words}"
        for words in rows["averaged_over"].dropna().unique()
    ]
    if phrases:
        yield f"Estimates are {', or '.join(phrases)}."


def _sentences(answer: Answer, places: list[int], look: Look) -> Iterator[Markup]:
    levels = answer.levels
    for place in places:
        row = answer.rows.loc[place]
        statement = row["statement"] + for_whom(levels[place], answer.rows.loc[[place]], look)
        parts = [capitalised(statement.replace("`", "")), *_statistics(row, answer.unit)]
        yield Markup(", ").join(parts) + "."


def _statistics(row: pd.Series, unit: str) -> Iterator[str]:
    if pd.notna(row["estimate"]):
        yield f"estimate = {format_number(row['estimate'])} {unit.replace('`', '')}".rstrip()
        if pd.notna(row["t"]):
            yield Markup("<i>SE</i> = {}").format(format_number(row["se"]))
        yield f"95% CI {format_interval(row['ci_low'], row['ci_high'])}"
    if pd.notna(row["t"]) or pd.notna(row["f"]):
        letter, rest = statistic_of(row)
        yield Markup("<i>{}</i>{}").format(letter, rest)
    if pd.notna(row["p"]):
        yield Markup("<i>p</i> {}").format(format_p_relation(row["p"]))
    if pd.notna(row["p_adjusted"]):
        yield Markup("adjusted <i>p</i> {}").format(format_p_relation(row["p_adjusted"]))


def statistic_of(row: pd.Series) -> tuple[str, str]:
    """Return the letter of a row's test, and what follows it, such as `t` and `(11) = 2.50`."""
    degrees_of_freedom = f"{row['df']:.2f}".removesuffix(".00").replace("inf", "∞")
    if pd.notna(row["f"]):
        return "F", f"({row['f_df']:g}, {degrees_of_freedom}) = {row['f']:.2f}"
    statistic = f"{row['t']:.2f}".replace("-", "−")
    if math.isinf(row["df"]):
        return "z", f" = {statistic}"
    return "t", f"({degrees_of_freedom}) = {statistic}"
