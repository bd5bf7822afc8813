"""The job that gives people's times the length, frequency and surprisal of their regions' words.

A region's value is the sum over its words. `surprisal_1` is the same sum, one word further back.
"""

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import FrequencySource, TableSpec
from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import (
    Dropped,
    Omission,
    rename_clashing_columns,
    write_effects,
)
from simreader.materials.frequencies import find_language
from simreader.materials.stimuli import read_items
from simreader.scoring.measures import surprisal_column
from simreader.stats.formula import LaggedTerm

from ..item_words import SENTENCE_COLUMNS, WORD_COLUMNS, read_item_words
from .effects import columns as columns_of_times
from .specs import PeoplePredictors


def gather(spec: PeoplePredictors) -> None:
    """Write people's times with the predictors, once for each label of models if there are any."""
    times, _ = read_noted_table(spec.times, spec.labels)
    wanted = _lacking_predictors(spec, list(times.columns))
    warnings: Dropped = []
    if spec.words:
        times, warnings = rename_clashing_columns(times, ["label"])
    tables = []
    for language, stimuli in spec.stimuli:
        rows = times[times["language"] == language] if len(spec.stimuli) > 1 else times
        predictors = _predictors_of_regions(spec, wanted, language=language, stimuli=stimuli)
        tables += _joined(spec, rows, predictors)
    table = pd.concat(tables)
    lacking = [
        Omission(
            what=f"{count:,} of {len(table):,} times, from the fits that name `{column}`",
            why="the items lack their words, or the words that far back",
        )
        for column, count in table[wanted].isna().sum().items()
        if count
    ]
    write_effects(spec, {"effects": table}, exclusions=[*warnings, *lacking])


def columns(spec: PeoplePredictors) -> Levels | None:
    """Return the columns that fits can name, or None before a download."""
    levels = columns_of_times(spec.people)
    if levels is None:
        return None
    added = _lacking_predictors(spec, list(levels))
    return levels | dict.fromkeys([*added, "label"] if spec.words else added)


def _lacking_predictors(spec: PeoplePredictors, present: list[str]) -> list[str]:
    """Return the predictors to add. A column of the user's wins, and surprisal needs models."""
    return [
        column
        for column in spec.predictors
        if column not in present and (spec.words or not column.startswith("surprisal"))
    ]


def _predictors_of_regions(
    spec: PeoplePredictors, wanted: list[str], *, language: str, stimuli: TableSpec
) -> dict[str | None, pd.DataFrame]:
    """Return a table of the items' regions for each label of models, or one under None."""
    terms = [LaggedTerm.from_column(column) for column in wanted]
    norms = None
    if any(term.predictor == "frequency" for term in terms):
        norms = FrequencySource(wordfreq=_language_of_items(spec, language, stimuli))
    prefix = f"{language}-" if len(spec.stimuli) > 1 else ""
    item_words = read_item_words({prefix: stimuli}, spec.regions, norms)

    words_by_label: dict[str | None, pd.DataFrame] = {None: item_words.shown}
    if spec.words:
        scores, _ = read_noted_table(spec.words)
        scores = scores[scores["item"].isin(item_words.shown["item"])]
        # A word that a model does not know has no surprisal of its own.
        surprisal = scores[surprisal_column(spec.measure)].where(scores["unknown"] == 0)
        keys = [scores[name] for name in ("label", *SENTENCE_COLUMNS, "position")]
        over_seeds = surprisal.groupby(keys, sort=False).mean().rename("surprisal").reset_index()
        words_by_label = {
            str(label): item_words.with_surprisal(rows)
            for label, rows in over_seeds.groupby("label", sort=False)
        }

    tables = {}
    for label, words in words_by_label.items():
        by_sentence = words.groupby(SENTENCE_COLUMNS)
        lagged = {term.column: by_sentence[term.predictor].shift(term.lag) for term in terms}
        measured = item_words.regions.merge(words[WORD_COLUMNS].assign(**lagged))
        measured["item"] = measured["item"].str.removeprefix(prefix)
        tables[label] = measured.groupby([*SENTENCE_COLUMNS, "region"])[wanted].sum(skipna=False)
    return tables


def _language_of_items(spec: PeoplePredictors, language: str, stimuli: TableSpec) -> str:
    if given := language or spec.language:
        return given.partition("-")[0]
    words = " ".join(read_items(stimuli).cells["sentence"]).split()
    try:
        return find_language(words, spec.name)
    except SimreaderError as error:
        raise SimreaderError(
            f"{spec.name}: `frequency` needs the items' language, and that is not clear from "
            "their words. Give the experiment a `language`, or your times a column `frequency`."
        ) from error


def _joined(
    spec: PeoplePredictors, times: pd.DataFrame, predictors: dict[str | None, pd.DataFrame]
) -> list[pd.DataFrame]:
    tables = []
    for label, of_regions in predictors.items():
        names = of_regions.index.unique("region")
        if len(names) > 1 and times["region"].isna().any():
            raise SimreaderError(
                f"{spec.name}: the items have several regions, so `people` needs the `region` "
                "whose words' length, frequency or surprisal is meant."
            )
        keys = [times["item"], times["condition"], times["region"].fillna(names[0])]
        values = of_regions.reindex(pd.MultiIndex.from_arrays(keys)).set_axis(times.index)
        tables.append(
            times.join(values) if label is None else times.join(values).assign(label=label)
        )
    return tables
