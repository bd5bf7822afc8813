"""The job that joins models' surprisals to reading times, and works out their perplexities."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from simreader.core.prose import counted
from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import (
    Category,
    Dropped,
    Omission,
    model_rows,
    rename_clashing_columns,
    write_effects,
)
from simreader.materials.datasets import is_available
from simreader.materials.frequencies import log_frequencies

from .column_names import SCORE_KEY, SKIPPED
from .inputs import Inputs, added_columns, read_inputs
from .passages import read_user_columns
from .perplexity import perplexity_tables
from .regression_rows import join_scores, regression_rows, unit_predictors, z_score
from .specs import Materials, ReadingEffects
from .times import is_binary

_BINARY_NOTE = "The measure is 0 or 1, so its zeros were kept"
_MAX_WORDS_LISTED = 20


def gather(spec: ReadingEffects) -> None:
    """Write the rows to fit, the scored words, the perplexities and the predictors' scales."""
    inputs = read_inputs(spec)
    models = model_rows(spec)
    scores = {number: read_noted_table(spec.scores[number])[0] for number in models.index}
    inputs = _add_frequencies(inputs)

    is_baseline = models["model"].isin(spec.baselines)
    network_scores = [scores[number] for number in models.index[~is_baseline]]
    unknown_to_models = _unknown_to_any(scores.values(), inputs.words)
    unknown_to_networks = _unknown_to_any(network_scores, inputs.words)

    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    # All networks lose the same times, and so do all baselines.
    network_exclusions: Dropped | None = None
    baseline_exclusions: Dropped = ()
    for number, model in models.iterrows():
        marked_scores = scores[number].join(unknown_to_models, on=SCORE_KEY)
        overall, by_story = perplexity_tables(marked_scores, inputs.words, spec.average)
        parts["perplexity"].append(_with_model_columns(overall, model))
        parts["by-story"].append(_with_model_columns(by_story, model))

        # The words that only a baseline lacks stay in the networks' fits, which it must not change.
        is_unknown = unknown_to_models if is_baseline[number] else unknown_to_networks
        marked_words = inputs.words.join(is_unknown, on=SCORE_KEY)
        words = join_scores(marked_words, scores[number], inputs.regression.plain_measures)
        parts["words"].append(_words_table(words, model, spec.materials))

        units = unit_predictors(words, inputs.regression, inputs.unit)
        rows, exclusions = regression_rows(units, inputs, spec.materials)
        if is_baseline[number]:
            baseline_exclusions = exclusions
        else:
            network_exclusions = exclusions
        rows, scales = z_score(rows, inputs.regression.predictors)
        parts["effects"].append(_with_model_columns(rows, model))
        parts["scales"].append(_scales_table(scales, model, inputs))

    if models.empty:
        tables = _empty_tables(inputs)
    else:
        tables = {name: pd.concat(of_models) for name, of_models in parts.items()}
    exclusions = _merge_exclusions(network_exclusions, baseline_exclusions)
    notes = [_BINARY_NOTE] if is_binary(inputs.times) else []
    write_effects(spec, tables, exclusions=[*exclusions, *inputs.warnings], notes=notes)


def columns(spec: ReadingEffects) -> Levels | None:
    """Check the user's files before any model is trained, and return the columns to come.

    Return None if the text or the times have yet to be downloaded.
    """
    materials = spec.materials
    tables = [materials.text, materials.times, materials.readers]
    if not all(is_available(table) for table in tables if table):
        return None
    inputs = read_inputs(spec)
    norms = inputs.regression.norms
    if norms and not norms.text and is_available(norms.table or materials.text):
        # Looking up any word shows whether the norms can be read.
        log_frequencies(norms, [["a"]])
    levels: Levels = dict.fromkeys(_effects_columns(inputs))
    if materials.measures:
        levels["measure"] = {name for name, _ in materials.measures}
    return levels


def _add_frequencies(inputs: Inputs) -> Inputs:
    """Give each word its log frequency, and warn of the words that the norms lack."""
    norms = inputs.regression.norms
    if not norms:
        return inputs
    sentences = [list(words) for _, words in inputs.words.groupby("sentence")["word"]]
    frequencies, lacking = log_frequencies(norms, sentences)
    warnings = list(inputs.warnings)
    if lacking:
        examples = " ".join(lacking[:_MAX_WORDS_LISTED])
        if len(lacking) > _MAX_WORDS_LISTED:
            examples += " and more"
        count = counted(len(lacking), "word")
        why = f"they lack {count}, taken to be as rare as their rarest: {examples}"
        warnings.append(Omission(what="your frequency norms", why=why, category=Category.WARNING))
    return replace(inputs, words=inputs.words.assign(frequency=frequencies), warnings=warnings)


def _unknown_to_any(scores_of_models: Iterable[pd.DataFrame], words: pd.DataFrame) -> pd.Series:
    """Say for each word whether one of the models with these scores does not know it."""
    counts = pd.Series(0, index=words.set_index(SCORE_KEY).index)
    for scores in scores_of_models:
        plain_scores = scores[scores["regime"] == "plain"]
        counts = counts + plain_scores.set_index(SCORE_KEY)["unknown"]
    # The scores have rows for `<eos>` too, which is no word and is never unknown.
    return (counts.fillna(0) > 0).rename("unknown_to_any")


def _with_model_columns(table: pd.DataFrame, model: pd.Series) -> pd.DataFrame:
    """Put the columns that describe a model before those of its table."""
    return pd.DataFrame({**model, **table}, index=table.index)


def _words_table(words: pd.DataFrame, model: pd.Series, materials: Materials) -> pd.DataFrame:
    """Return one model's scored words, with the user's columns of their sentences."""
    words = words.assign(label=model["label"], model=model["model"])
    if materials.from_times:
        return words
    user_columns, _ = rename_clashing_columns(read_user_columns(materials.text), words)
    return words.join(user_columns, on="sentence")


def _scales_table(scales: pd.DataFrame, model: pd.Series, inputs: Inputs) -> pd.DataFrame:
    """Return one model's scales, with what it takes to put other words on them."""
    norms = inputs.regression.norms
    return scales.assign(
        unit="word" if inputs.unit == "zone" else "region",
        language=norms.wordfreq if norms else None,
        label=model["label"],
        model=model["model"],
    )


def _merge_exclusions(of_networks: Dropped | None, of_baselines: Dropped) -> Dropped:
    """Return the networks' counts of excluded times, and the baselines' where those differ."""
    if of_networks is None:
        return of_baselines
    merged = list(of_networks)
    for exclusion in of_baselines:
        if exclusion not in of_networks:
            merged.append(replace(exclusion, what=f"{exclusion.what}, for the baselines"))
    return merged


def _empty_tables(inputs: Inputs) -> dict[str, pd.DataFrame]:
    """Return the tables of an experiment whose models have all diverged."""
    return {
        "effects": pd.DataFrame(columns=_effects_columns(inputs)),
        "perplexity": pd.DataFrame(),
        "words": inputs.words[:0],
        "by-story": pd.DataFrame(),
        "scales": pd.DataFrame(columns=["predictor", "language", "model"]),
    }


def _effects_columns(inputs: Inputs) -> list[str]:
    dropped_columns = {SKIPPED}
    if inputs.regression.means:
        dropped_columns |= {"reader", "trial"}
    all_columns = dict.fromkeys([*added_columns(inputs.regression), *inputs.times])
    return [column for column in all_columns if column not in dropped_columns]
