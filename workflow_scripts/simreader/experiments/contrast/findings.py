"""What the report says that a contrast found."""

from collections.abc import Iterator

from simreader.core.prose import listed
from simreader.core.weights import condition_weights
from simreader.experiments.findings import Finding, Results, as_estimates, coefficients
from simreader.experiments.wording import coefficient_unit, effect_name, measure_name, unit_of
from simreader.stats.lme4 import fixed_columns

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
        yield Finding(f"{title}, in {measure}", unit, means, *_phrases(results, measure), caveats)
        yield from _difference(results, list(fixed), unit)
    if contrast.milliseconds and not contrast.people:
        yield from _milliseconds(results)
    if contrast.people and len(people := results.term("contrast", "people.fit")):
        phrases, unit = _phrases(results, "reading time"), coefficient_unit(people.iloc[0])
        caveats = results.interacting("contrast", "people.fit")
        yield Finding(f"{title}, in people", unit, people, *phrases, caveats)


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


def _difference(results: Results, fixed: list[str], unit: str) -> Iterator[Finding]:
    """A fit with one factor asks whether its levels differ."""
    fit = results.table("fit").dropna(subset=["term", "reference"])
    if len(fixed) != 1 or fit["reference"].nunique() != 1 or "(Intercept)" not in set(fit["term"]):
        return
    column, _, level = fit["reference"].iloc[0].partition("=")
    rows = fit[fit["term"].str.startswith(column)]
    levels = rows["term"].str.removeprefix(column)
    if rows.empty or level in set(levels):
        return
    rows = rows.drop(columns=column, errors="ignore")
    rows.insert(rows.columns.get_loc("term"), column, levels)
    base = results.look.phrases({column: level}, in_sentence=True)
    what = f"compared with {base}, the effect was"
    phrases = f"{what} more positive", f"{what} more negative", f"{what} not clearly different"
    yield Finding(f"Difference from {base}", unit, rows, *phrases)
