"""What the report says that a contrast found."""

from collections.abc import Iterator

from simreader.core.contrast_expression import condition_weights
from simreader.core.prose import listed
from simreader.experiments.base.findings import Finding, Results, as_estimates, coefficients
from simreader.figures.units import coefficient_unit, effect_name, measure_name, unit_of
from simreader.stats.coding import read_references
from simreader.stats.lme4 import fixed_columns

from .plan_corpora import CORPORA

_MOST_BASELINES = 4  # corpora whose n-gram models a sentence can hold
_PLURALS = {"architecture": "architectures", "log_size": "sizes", "corpus": "training texts"}


def find(results: Results) -> Iterator[Finding]:
    contrast, means = results.experiment, results.table("fit.means")
    measure, title = measure_name(contrast.measure), effect_name(contrast.effect)
    if means.empty:
        yield from coefficients(results)
    else:
        fixed = dict.fromkeys(c for each in means["formula"].unique() for c in fixed_columns(each))
        over = [_PLURALS.get(name, f"`{name}`") for name in fixed if name not in means]
        caveats = (f"The models' estimates are means over {listed(over)}.",) * bool(over)
        unit = unit_of(contrast.measure)
        caveats += tuple(_baselines(results, unit))
        yield Finding(f"{title}, in {measure}", unit, means, *_phrases(results, measure), caveats)
        if not contrast.fit.formula and results.has_table(f"fit-{CORPORA}"):
            yield from _differences(results, f"fit-{CORPORA}", "corpus", unit)
        elif len(fixed) == 1:  # a fit with one factor asks whether its levels differ
            yield from _differences(results, "fit", next(iter(fixed)), unit)
    if contrast.milliseconds and not contrast.people:
        yield from _milliseconds(results)
    if contrast.people and len(people := results.term("contrast", "people.fit")):
        phrases, unit = _phrases(results, "reading time"), coefficient_unit(people.iloc[0])
        caveats = results.interacting("contrast", "people.fit")
        yield Finding(f"{title}, in people", unit, people, *phrases, caveats, of_people=True)


def _baselines(results: Results, unit: str) -> Iterator[str]:
    """Say what mere counts of the same text give, since that much needs no network."""
    if not results.has_table("baselines") or (table := results.table("baselines")).empty:
        return
    cell = [name for name in ("language", "region") if name in table and table[name].nunique() > 1]
    cells = table.groupby([*cell, "corpus"], sort=False)
    if len(cells) > _MOST_BASELINES:
        yield "The table of n-gram models has what mere counts give on the same items."
        return
    parts = []
    for levels, rows in cells:
        unigram, fivegram = (f"{effect:.2f}".replace("-", "−") for effect in rows["effect"])
        name = results.look.phrases(dict(zip([*cell, "corpus"], levels, strict=True)))
        parts.append(f"{unigram} and {fivegram} for {name}")
    yield f"On the same items, a unigram and a 5-gram model give, in {unit}: {'; '.join(parts)}."


def _milliseconds(results: Results) -> Iterator[Finding]:
    table = results.table("milliseconds.summary").rename(columns={"source": "label"})
    table = as_estimates(table[table["label"] != "people"])
    title = f"{effect_name(results.experiment.effect)}, in predicted reading time"
    yield Finding(title, "ms", table, *_phrases(results, "predicted reading time"))


def _phrases(results: Results, measure: str) -> tuple[str, str, str]:
    weights = condition_weights(results.experiment.effect)
    if sorted(weights.values()) != [-1, 1]:
        what = f"{effect_name(results.experiment.effect)} in {measure} was"
        return (
            f"the effect {what} above 0",
            f"the effect {what} below 0",
            f"the effect {what} not clearly different from 0",
        )
    low, high = (
        results.look.name(name, "condition") for name in sorted(weights, key=weights.__getitem__)
    )
    than = f"in the {high} than in the {low} condition"
    same = f"{measure} did not clearly differ between the {high} and the {low} condition"
    return f"{measure} was higher {than}", f"{measure} was lower {than}", same


def _differences(results: Results, fit: str, factor: str, unit: str) -> Iterator[Finding]:
    """Yield the differences of a factor's levels from its reference, for each reference."""
    table = results.table(fit).dropna(subset=["term", "reference"])
    levels = results.table("effects")[factor].dropna().astype(str).unique()
    by_term = {f"{factor}{level}": level for level in levels}
    for reference in levels:
        is_reference = [
            read_references(cell).get(factor) == reference for cell in table["reference"]
        ]
        rows = table.loc[is_reference]
        if "(Intercept)" not in set(rows["term"]):
            continue
        rows = rows[rows["term"].isin(by_term)].drop(columns=factor, errors="ignore")
        rows.insert(rows.columns.get_loc("term"), factor, rows["term"].map(by_term))
        base = results.look.phrases({factor: reference}, in_sentence=True)
        what = f"compared with {base}, the effect was"
        phrases = f"{what} more positive", f"{what} more negative", f"{what} not clearly different"
        yield Finding(f"Difference from {base}", unit, rows, *phrases)
