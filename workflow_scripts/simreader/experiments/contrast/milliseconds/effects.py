"""The job that predicts the items' times by a reading-time experiment's fit, and their effects."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import FrequencySource
from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import dropped_item, dropped_model, write_effects
from simreader.figures.units import response_unit
from simreader.materials.datasets import is_available
from simreader.materials.frequencies import log_frequencies
from simreader.materials.stimuli import parse_marks, read_items
from simreader.stats.formula import LaggedTerm, columns_of_terms
from simreader.stats.lme4 import fixed_terms, named_design

from .. import effects as contrast_effects
from .observed import observed_effects, read_observed, summary
from .plan import MillisecondEffects

_SENTENCE = ["item", "condition"]


def gather(spec: MillisecondEffects) -> None:
    kept, fits, scales = (read_noted_table(p)[0] for p in (spec.kept, spec.fit, spec.scales))
    _require(spec, kept)
    words = read_noted_table(spec.words)[0]
    # The reading-time experiment may have found its language only as it read its text.
    languages = scales["language"].dropna()
    norms = FrequencySource(wordfreq=languages.iloc[0]) if len(languages) else spec.norms
    pieces, shown, regions = _layout(spec, norms)
    weights, tables, dropped = dict(spec.contrast.weights), [], []
    for (label, model), rows in kept.groupby(["label", "model"], sort=False):
        fit = _fit_of(spec, fits, label, model)
        if fit["term"].isna().all():
            dropped.append(
                dropped_model(model, f"its times were not fitted: {fit['message'].iloc[0]}")
            )
            continue
        own = words.loc[words["model"] == model, [*_SENTENCE, "position", "surprisal"]]
        bits = own.merge(pieces).groupby([*_SENTENCE, "place"])["surprisal"].sum(skipna=False)
        scored = shown.join(bits, on=[*_SENTENCE, "place"], how="inner")
        times = _predicted(spec, fit, scales[scales["model"] == model], scored)
        measured = regions.merge(scored[[*_SENTENCE, "place"]].join(times))
        measured = measured[measured["condition"].isin(weights)]
        weighted = measured[list(times)].mul(measured["condition"].map(weights), axis=0)
        summed = weighted.groupby([measured["item"], measured["region"]]).sum(skipna=False)
        tables.append(rows.rename(columns={"effect": "bits"}).join(summed, on=["item", "region"]))
    table = pd.concat(tables or [kept[:0]])
    early = table.loc[table["effect"].isna(), "item"].unique()
    dropped += [dropped_item(item, "a region comes too early for spillover") for item in early]
    table = table[~table["item"].isin(early)]
    by_item, overall, unmatched = observed_effects(spec, table)
    table = table.merge(by_item, "left", ["item", "region"])
    write_effects(
        spec, {"effects": table, "summary": summary(spec, table, overall)}, dropped, unmatched
    )


def _layout(
    spec: MillisecondEffects, norms: FrequencySource | None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Where each scored piece stands, the words as readers see them, and those of each region.

    `place` counts from the start of the context, and `position` from that of the sentence.
    """
    pieces, words, regions, sentences = [], [], [], []
    for stimuli in spec.contrast.sets:
        prefix = contrast_effects.item_prefix(spec.contrast, stimuli)
        for _, row in read_items(stimuli.stimuli).cells.iterrows():
            key, marked = (prefix + row["item"], row["condition"]), parse_marks(row["sentence"])
            sentences.append(whole := row.get("context", "").split() + marked.shown)
            start = len(whole) - len(marked.shown)
            places = [*range(1, start + 1), *(start + each for each in marked.positions)]
            pieces += [(*key, number, place) for number, place in enumerate(places, 1)]
            words += [(*key, n, n - start, len(word)) for n, word in enumerate(whole, 1)]
            for number, span in enumerate(marked.region_positions):
                name = spec.contrast.regions[number] if spec.contrast.regions else str(number + 1)
                regions += [(*key, start + each, name) for each in span]
    shown = pd.DataFrame(words, columns=[*_SENTENCE, "place", "position", "length"])
    if norms:
        shown["frequency"] = log_frequencies(norms, sentences)[0]
    return (
        pd.DataFrame(pieces, columns=[*_SENTENCE, "position", "place"]),
        shown,
        pd.DataFrame(regions, columns=[*_SENTENCE, "place", "region"]),
    )


def _fit_of(spec: MillisecondEffects, fits: pd.DataFrame, label: str, model: str) -> pd.DataFrame:
    column, value = ("model", model) if "model" in fits else ("label", label)
    fit = fits[fits[column] == value] if column in fits else fits
    if fit.empty or fit["term"].duplicated().any():
        raise SimreaderError(
            f"{spec.name} needs one fit for each model, and {spec.fit} has "
            f"{'several' if len(fit) else 'none'} for {model}. See that fit's `where` and `by`."
        )
    return fit


def _predicted(
    spec: MillisecondEffects, fit: pd.DataFrame, scales: pd.DataFrame, words: pd.DataFrame
) -> pd.DataFrame:
    """Each word's time as `effect`, and that with surprisal at its mean as `without_surprisal`."""
    formula, refusal = fit["formula"].iloc[0], f"{spec.name} cannot use {spec.fit}, since"
    scale = response_unit(formula), fit["link"].iloc[0]
    if scale not in (("ms", "identity"), ("log ms", "identity"), ("ms", "log")):
        raise SimreaderError(f"{refusal} it explains neither times nor their logarithm.")
    if (scales["unit"] != "word").any():
        raise SimreaderError(f"{refusal} its times are of regions, and not of words.")
    terms, columns = fixed_terms(formula), {}
    known = scales.set_index("predictor")
    for name in columns_of_terms(*terms):
        source, lag = LaggedTerm.from_column(name)
        if name not in known.index or source not in words:
            raise SimreaderError(f"{refusal} the items' words have no `{name}`.")
        values = words.groupby(_SENTENCE, sort=False)[source].shift(lag)
        columns[name] = (values - known["mean"][name]) / known["sd"][name]
    # Such a term would be worked out anew on the items, and mean something else there.
    for term in (
        t
        for t in terms
        if re.search(r"\b(scale|poly|ns|bs|cut|mean|median|sd|min|max|factor)\(", t)
    ):
        raise SimreaderError(f"{refusal} `{term}` holds only for the rows that were fitted.")
    data, estimates = pd.DataFrame(columns, words.index), fit.set_index("term")["estimate"]
    plain = data.assign(**{name: 0.0 for name in data if name.startswith("surprisal")})
    linear = pd.DataFrame(
        {
            name: named_design(terms, each)[estimates.index] @ estimates
            for name, each in {"effect": data, "without_surprisal": plain}.items()
        }
    )
    return linear if scale == ("ms", "identity") else np.exp(linear)


def _require(spec: MillisecondEffects, known: Iterable[str]) -> None:
    for name in (each for each in spec.by if each not in known):
        message = f"the items have no column `{name}`. {suggestion(name, known)}"
        raise SimreaderError(f"{spec.name}.by: {message}")


def columns(spec: MillisecondEffects) -> Levels | None:
    if (found := contrast_effects.columns(spec.contrast)) is not None:
        _require(spec, found)
    for sheet in filter(is_available, spec.observed):
        read_observed(spec, sheet)
    return found
