"""A reading-time experiment's fit predicts the items' times, and the effect is taken of those."""

from collections.abc import Collection

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import FrequencySource
from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import Dropped, dropped_item, dropped_model, write_effects
from simreader.materials.datasets import is_available

from ..effects import columns as columns_of_contrast
from .item_words import WORD_COLUMNS, read_item_words
from .observed import observed_effects, read_observed
from .prediction import predict_times
from .specs import MillisecondEffects
from .summary import summarise


def gather(spec: MillisecondEffects) -> None:
    """Write the predicted effect for each model, item and region, and a summary with people's."""
    effects_in_bits, _ = read_noted_table(spec.kept)
    _require_by_columns(spec, list(effects_in_bits.columns))
    effects, unfitted_models = _predicted_effects(spec, effects_in_bits)

    # The first words of a sentence have no earlier words for the fit's lagged terms.
    early_items = effects.loc[effects["effect"].isna(), "item"].unique()
    effects = effects[~effects["item"].isin(early_items)]
    dropped = list(unfitted_models)
    dropped += [
        dropped_item(item, "a region comes too early for spillover") for item in early_items
    ]

    observed = observed_effects(spec, effects)
    effects = effects.merge(observed.by_item, how="left", on=["item", "region"])
    tables = {"effects": effects, "summary": summarise(spec, effects, observed.by_cell)}
    write_effects(spec, tables, dropped, observed.unmatched)


def columns(spec: MillisecondEffects) -> Levels | None:
    """Check `by` and the published effects, and return the contrast's columns if they are known."""
    levels = columns_of_contrast(spec.contrast)
    if levels is not None:
        _require_by_columns(spec, levels)
    for table in spec.observed:
        if is_available(table):
            read_observed(spec, table)
    return levels


def _require_by_columns(spec: MillisecondEffects, known: Collection[str]) -> None:
    for name in spec.by:
        if name not in known:
            advice = suggestion(name, known)
            raise SimreaderError(f"{spec.name}.by: the items have no column `{name}`. {advice}")


def _predicted_effects(
    spec: MillisecondEffects, effects_in_bits: pd.DataFrame
) -> tuple[pd.DataFrame, Dropped]:
    """Return the contrast's rows with `effect` in milliseconds, and the models that have no fit.

    The effect in surprisal stays, as the column `bits`.
    """
    fits, _ = read_noted_table(spec.fit)
    scales, _ = read_noted_table(spec.scales)
    word_scores, _ = read_noted_table(spec.words)
    item_words = read_item_words(spec.contrast, _frequency_norms(spec, scales))

    tables = []
    unfitted_models = []
    for (label, model), rows in effects_in_bits.groupby(["label", "model"], sort=False):
        fit = _fit_of_model(spec, fits, label=label, model=model)
        if fit["term"].isna().all():
            why = f"its times were not fitted: {fit['message'].iloc[0]}"
            unfitted_models.append(dropped_model(model, why))
            continue
        words = item_words.with_surprisal(word_scores[word_scores["model"] == model])
        times = predict_times(spec, fit=fit, scales=scales[scales["model"] == model], words=words)
        measured_words = item_words.regions.merge(words[WORD_COLUMNS].join(times))
        sums = _weighted_sums(measured_words, list(times.columns), dict(spec.contrast.weights))
        tables.append(rows.rename(columns={"effect": "bits"}).join(sums, on=["item", "region"]))
    if not tables:
        return effects_in_bits[:0], unfitted_models
    return pd.concat(tables), unfitted_models


def _frequency_norms(spec: MillisecondEffects, scales: pd.DataFrame) -> FrequencySource | None:
    """Return the source of the frequencies that the reading times were fitted on."""
    # The reading-time experiment may have found its language only as it read its text.
    languages = scales["language"].dropna()
    if len(languages):
        return FrequencySource(wordfreq=languages.iloc[0])
    return spec.norms


def _fit_of_model(
    spec: MillisecondEffects, fits: pd.DataFrame, *, label: str, model: str
) -> pd.DataFrame:
    """Return the coefficients that hold for one model, which it may share with others."""
    if "model" in fits:
        fit = fits[fits["model"] == model]
    elif "label" in fits:
        fit = fits[fits["label"] == label]
    else:
        fit = fits
    if fit.empty or fit["term"].duplicated().any():
        how_many = "none" if fit.empty else "several"
        raise SimreaderError(
            f"{spec.name} needs one fit for each model, and {spec.fit} has {how_many} for "
            f"{model}. See that fit's `where` and `by`."
        )
    return fit


def _weighted_sums(
    words: pd.DataFrame, time_columns: list[str], weights: dict[str, float]
) -> pd.DataFrame:
    """Sum the times of each item's region over its words, and over conditions by their weights."""
    words = words[words["condition"].isin(weights)]
    weighted = words[time_columns].mul(words["condition"].map(weights), axis=0)
    return weighted.groupby([words["item"], words["region"]]).sum(skipna=False)
