"""A sentence in APA style for each fit of a table."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from simreader.experiments.base.findings import term_name
from simreader.figures.labels import Look
from simreader.figures.numbers import number, p_relation
from simreader.stats.coding import read_references


def apa_sentences(table: pd.DataFrame, look: Look) -> Iterator[Markup]:
    by = list(table.columns[: table.columns.get_loc("term")])
    fitted = table.dropna(subset="term")
    groups = fitted.groupby(by, sort=False, dropna=False) if by else [((), fitted)]
    for levels, rows in (each for each in groups if len(each[1])):
        who, fit = look.phrases(dict(zip(by, levels, strict=True)), in_sentence=True), rows.iloc[0]
        start = Markup("For {}, in" if who else "In").format(who)
        if fit["engine"] == "binom.test":
            sentence = Markup(
                "{} an exact binomial test of {:,} items ({}), the share correct was {}, {}, {}."
            )
            if fit.get("seeds", 1) > 1:
                sentence = Markup(
                    "{} binomial tests of up to {:,} items that were pooled over seeds ({}), the "
                    "mean share correct was {}, {}, {}."
                )
            yield sentence.format(
                start,
                int(fit["n"]),
                fit["message"],
                number(fit["estimate"]),
                _interval(fit),
                _p(fit["p"]),
            )
            continue
        terms = [_term(row, set(rows["term"]), look) for _, row in rows.iterrows()]
        sentence = Markup("{} {} ({}; {:,} observations), {}.").format(
            start, _model(fit), fit["formula"], int(fit["n"]), Markup("; ").join(terms)
        )
        remarks = {
            "The fit was singular.": fit["singular"],
            "It did not converge.": not fit["converged"],
        }
        if (seeds := fit.get("seeds", 1)) > 1:
            remarks[f"These are means over the fits of {seeds:g} seeds."] = True
        remarks |= {f"Note that {fit['warning']}.": pd.notna(fit["warning"])}
        yield Markup(" ").join([sentence, *(text for text, holds in remarks.items() if holds)])


def _model(fit: Any) -> str:
    """Return the name of the model behind a row of a fit's table."""
    if fit["engine"] == "lm":
        return "a linear regression"
    if fit["engine"] in ("glm", "glmer"):
        model = "linear mixed-effects model" if fit["engine"] == "glmer" else "linear model"
        return f"a generalised {model} ({fit['family'].replace('_', ' ')}, {fit['link']} link)"
    criterion = "REML" if fit["reml"] else "maximum likelihood"
    return f"a linear mixed-effects model fitted by {criterion}"


def _term(row: Any, terms: set[str], look: Look) -> Markup:
    name = term_name(look, row["term"], row["formula"], row["reference"])
    for column, first in read_references(row["reference"]).items():
        # Where the first level has a coefficient too, each level's stands for itself.
        for part in (each for each in row["term"].split(":") if first and each.startswith(column)):
            if row["term"].replace(part, column + first) not in terms:
                level = look.name(part.removeprefix(column), column)
                name = name.replace(
                    f"{column} ({level})", f"{column} ({level} vs. {look.name(first, column)})"
                )
    estimate = Markup("<i>b</i> = {}").format(number(row["estimate"]))
    if math.isnan(row["p"]):
        return Markup("{} could not be tested, {}").format(name, estimate)
    df = f"{row['df']:.2f}".removesuffix(".00")
    statistic = Markup("<i>z</i>" if math.isinf(row["df"]) else "<i>t</i>({})").format(df)
    test = Markup("<i>SE</i> = {}, {}, {} = {}, {}").format(
        number(row["se"]),
        _interval(row),
        statistic,
        f"{row['t']:.2f}".replace("-", "−"),
        _p(row["p"]),
    )
    if not math.isnan(row.get("chisq", math.nan)):
        ratio = Markup(" (likelihood ratio: χ²({:g}) = {:.2f}, {})")
        test += ratio.format(row["chisq_df"], row["chisq"], _p(row["chisq_p"]))
    verdict = "significant" if row["p"] < 0.05 else "not significant"
    return Markup("{} was {}, {}, {}").format(name, verdict, estimate, test)


def _interval(row: Any) -> str:
    return f"95% CI [{number(row['ci_low'])}, {number(row['ci_high'])}]"


def _p(value: float) -> Markup:
    return Markup("<i>p</i> {}").format("is undefined" if math.isnan(value) else p_relation(value))
