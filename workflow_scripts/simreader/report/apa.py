"""Writes a sentence in APA style for each fit of a table."""

import math
from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from simreader.experiments.base.findings import term_name
from simreader.figures.labels import Look
from simreader.figures.numbers import format_number, format_p_relation
from simreader.report.family import ALPHA
from simreader.stats.coding import read_references


def apa_sentences(table: pd.DataFrame, look: Look) -> Iterator[Markup]:
    """Yield a sentence of HTML for each fit that could be made. Users' text in it is escaped."""
    group_columns = list(table.columns[: table.columns.get_loc("term")])
    fitted = table.dropna(subset="term")
    if fitted.empty:
        return
    if group_columns:
        fits = list(fitted.groupby(group_columns, sort=False, dropna=False))
    else:
        fits = [((), fitted)]
    for levels, rows in fits:
        readers = look.phrases(dict(zip(group_columns, levels, strict=True)), in_sentence=True)
        opening = Markup("For {}, in").format(readers) if readers else Markup("In")
        if rows["engine"].iloc[0] == "binom.test":
            yield opening + " " + _describe_binomial_test(rows.iloc[0])
        else:
            yield opening + " " + _describe_regression(rows, look)


def _describe_binomial_test(fit: pd.Series) -> Markup:
    if fit.get("seeds", 1) > 1:
        template = Markup(
            "binomial tests of up to {items:,} items that were pooled over seeds ({message}), the "
            "mean share correct was {share}, {interval}, {p}."
        )
    else:
        template = Markup(
            "an exact binomial test of {items:,} items ({message}), the share correct was "
            "{share}, {interval}, {p}."
        )
    return template.format(
        items=int(fit["n"]),
        message=fit["message"],
        share=format_number(fit["estimate"]),
        interval=_interval(fit),
        p=_p(fit["p"]),
    )


def _describe_regression(rows: pd.DataFrame, look: Look) -> Markup:
    fit = rows.iloc[0]
    terms = set(rows["term"])
    results = [_describe_term(row, _name_of_term(row, terms, look)) for _, row in rows.iterrows()]
    sentence = Markup("{model} ({formula}; {count:,} observations), {results}.").format(
        model=_name_of_model(fit),
        formula=fit["formula"],
        count=int(fit["n"]),
        results=Markup("; ").join(results),
    )
    return Markup(" ").join([sentence, *_remarks(fit)])


def _remarks(fit: pd.Series) -> Iterator[str]:
    if fit["singular"]:
        yield "The fit was singular."
    if not fit["converged"]:
        yield "It did not converge."
    if fit.get("seeds", 1) > 1:
        yield f"These are means over the fits of {fit['seeds']:g} seeds."
    if pd.notna(fit["warning"]):
        yield f"Note that {fit['warning']}."


def _name_of_model(fit: pd.Series) -> str:
    if fit["engine"] == "lm":
        return "a linear regression"
    if fit["engine"] in ("glm", "glmer"):
        model = "linear mixed-effects model" if fit["engine"] == "glmer" else "linear model"
        return f"a generalised {model} ({fit['family'].replace('_', ' ')}, {fit['link']} link)"
    criterion = "REML" if fit["reml"] else "maximum likelihood"
    return f"a linear mixed-effects model fitted by {criterion}"


def _name_of_term(row: pd.Series, terms_of_fit: set[str], look: Look) -> str:
    """Return a coefficient's name, with the level that each of its levels is compared with."""
    term = row["term"]
    name = term_name(look, term, row["formula"], row["reference"])
    for column, reference in read_references(row["reference"]).items():
        for part in term.split(":"):
            if not reference or not part.startswith(column):
                continue
            # Where the reference has a coefficient too, each level's stands for itself.
            if term.replace(part, column + reference) in terms_of_fit:
                continue
            level = look.name(part.removeprefix(column), column)
            comparison = f"{level} vs. {look.name(reference, column)}"
            name = name.replace(f"{column} ({level})", f"{column} ({comparison})")
    return name


def _describe_term(row: pd.Series, name: str) -> Markup:
    estimate = Markup("<i>b</i> = {}").format(format_number(row["estimate"]))
    if math.isnan(row["p"]):
        return Markup("{} could not be tested, {}").format(name, estimate)
    verdict = "significant" if row["p"] < ALPHA else "not significant"
    parts = [
        f"{name} was {verdict}",
        estimate,
        Markup("<i>SE</i> = {}").format(format_number(row["se"])),
        _interval(row),
        _test_statistic(row),
        _p(row["p"]),
    ]
    description = Markup(", ").join(parts)
    if not math.isnan(row.get("chisq", math.nan)):
        description += Markup(" (likelihood ratio: χ²({df:g}) = {chisq:.2f}, {p})").format(
            df=row["chisq_df"], chisq=row["chisq"], p=_p(row["chisq_p"])
        )
    return description


def _test_statistic(row: pd.Series) -> Markup:
    statistic = f"{row['t']:.2f}".replace("-", "−")
    if math.isinf(row["df"]):
        return Markup("<i>z</i> = {}").format(statistic)
    degrees_of_freedom = f"{row['df']:.2f}".removesuffix(".00")
    return Markup("<i>t</i>({}) = {}").format(degrees_of_freedom, statistic)


def _interval(row: pd.Series) -> str:
    return f"95% CI [{format_number(row['ci_low'])}, {format_number(row['ci_high'])}]"


def _p(p: float) -> Markup:
    return Markup("<i>p</i> {}").format("is undefined" if math.isnan(p) else format_p_relation(p))
