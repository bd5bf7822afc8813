"""A reading-time experiment's fit predicts the items' times, and the effect is taken of those."""

from collections.abc import Collection

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.specs import FrequencySource
from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import (
    Dropped,
    Omission,
    dropped_item,
    dropped_model,
    write_effects,
)
from simreader.materials.datasets import is_available
from simreader.stats.groups import select_rows

from ..effects import columns as columns_of_contrast
from ..item_words import WORD_COLUMNS, read_item_words
from .observed import observed_effects, read_observed
from .prediction import predict_times
from .specs import MillisecondEffects
from .summary import summarise


def gather(spec: MillisecondEffects) -> None:
    """Write the predicted effect for each model, item and region, and a summary with people's."""
    effects_in_bits, _ = read_noted_table(spec.kept)
    _require_by_columns(spec, list(effects_in_bits.columns))
    effects, unfitted_models = _predicted_for_groups(spec, effects_in_bits)

    # The first words of a sentence have no earlier words for the fit's lagged terms.
    early_items = effects.loc[effects["effect"].isna(), "item"].unique()
    effects = effects[~effects["item"].isin(early_items)]
    dropped = list(unfitted_models)
    dropped += [
        dropped_item(item, "a region comes too early for spillover") for item in early_items
    ]

    observed = observed_effects(spec, effects)
    keys = [name for name in ("item", "region", "people") if name in observed.by_item]
    effects = effects.merge(observed.by_item, how="left", on=keys)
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


def _predicted_for_groups(
    spec: MillisecondEffects, effects_in_bits: pd.DataFrame
) -> tuple[pd.DataFrame, Dropped]:
    """Return the predictions, once for each group if the contrast has several groups of people.

    Where the reading times were fitted apart for groups of the same names, each gets its own fit.
    """
    fits, _ = read_noted_table(spec.fit)
    groups = (
        list(read_noted_table(spec.people, ["people"])[0]["people"].unique()) if spec.people else []
    )
    if len(groups) < 2:
        return _predicted_effects(spec, effects_in_bits, fits)
    tables = []
    unfitted_models: list[Omission] = []
    for group in groups:
        fits_of_group = fits
        for column in fits.loc[:, :"term"].columns.difference(["label", "model", "term"]):
            if len(of_group := select_rows(fits_of_group, [(column, [group])])):
                fits_of_group = of_group
        effects, unfitted = _predicted_effects(spec, effects_in_bits, fits_of_group)
        tables.append(effects.assign(people=group))
        unfitted_models += unfitted
    return pd.concat(tables), list(dict.fromkeys(unfitted_models))


def _predicted_effects(
    spec: MillisecondEffects, effects_in_bits: pd.DataFrame, fits: pd.DataFrame
) -> tuple[pd.DataFrame, Dropped]:
    """Return the contrast's rows with `effect` in milliseconds, and the models that have no fit.

    The effect in surprisal stays, as the column `bits`.
    """
    scales, _ = read_noted_table(spec.scales)
    word_scores, _ = read_noted_table(spec.words)
    contrast = spec.contrast
    stimuli = {contrast.item_prefix(items): items.stimuli for items in contrast.sets}
    item_words = read_item_words(stimuli, contrast.regions, _frequency_norms(spec, scales))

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
            f"{model}. See that fit's `where` and `by`. Its `groups` should have the names of the "
            "groups of `people`."
        )
    return fit


def _weighted_sums(
    words: pd.DataFrame, time_columns: list[str], weights: dict[str, float]
) -> pd.DataFrame:
    """Sum the times of each item's region over its words, and over conditions by their weights."""
    words = words[words["condition"].isin(weights)]
    weighted = words[time_columns].mul(words["condition"].map(weights), axis=0)
    return weighted.groupby([words["item"], words["region"]]).sum(skipna=False)
