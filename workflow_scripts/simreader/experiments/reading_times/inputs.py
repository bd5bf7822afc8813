"""Reads an experiment's text and times together, and settles what depends on their content.

The user's own columns go along into the table of effects, where their names can clash with
simreader's. The text's language is not known either until it has been read.
"""

from dataclasses import replace

import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.core.specs import FrequencySource
from simreader.experiments import MODEL_COLUMNS
from simreader.experiments.effect_tables import (
    Category,
    Dropped,
    Omission,
    column_warning,
    rename_clashing_columns,
)
from simreader.materials.frequencies import find_language
from simreader.materials.reading_times.trimming import check_trimming

from .column_names import PASSAGE_KEY, TEXT_WORD, adaptive_name
from .passages import read_user_columns, read_words
from .specs import Materials, ReadingEffects, Regression
from .times import is_binary, place_times
from .times_table import read_times_table

# If the times of no passage reach this share of its words, their positions may be regions'.
_MIN_COVERAGE = 0.7


class Inputs(Frozen):
    """These are the text and the times of an experiment, ready to be joined to models' scores."""

    regression: Regression  # the spec's, as the user's columns and the text's language change it
    words: pd.DataFrame
    times: pd.DataFrame  # with all the user's columns, from the text too
    unit: str  # what a time belongs to: `zone` or `region`
    warnings: Dropped  # what the user should know about their files


def added_columns(regression: Regression) -> list[str]:
    """Return the columns that the table of effects has beside those of the times."""
    of_text = ["story", "genre", "sentence", "word", TEXT_WORD]
    return [*MODEL_COLUMNS, *of_text, *regression.predictors, regression.response]


def read_inputs(spec: ReadingEffects) -> Inputs:
    """Read and check the text and the times. No model is needed for this."""
    materials = spec.materials
    times_path = materials.times.file.path
    words = read_words(materials.text, materials.from_times)
    table = read_times_table(materials.times)
    times, unit = place_times(table, materials, words)
    warnings = [Omission(what, why, Category.WARNING) for what, why in table.warnings]
    warnings += _warn_of_renamed_keys(times)
    times, text_warnings = _join_columns_of_text(times, words, unit, materials)
    warnings += text_warnings

    regression = _prefer_user_columns(spec, times)
    check_trimming(times, regression.trimming, times_path)
    reserved_names = {*added_columns(regression), "edge", "unreadable"} - {"rt"}
    times, renaming_warnings = rename_clashing_columns(times, reserved_names)
    _check_groups(times, materials)
    if regression.log_times and is_binary(times):
        raise SimreaderError(f"{times_path}: a measure of 0s and 1s has no `log_times`.")
    if unit == "zone":
        warnings += _warn_of_low_coverage(times, words)
    warnings += renaming_warnings

    if regression.finds_language:
        place = f"{spec.name}, {materials.text.file.path}"
        language = find_language(words["word"], place, regression.languages)
        regression = replace(regression, norms=FrequencySource(wordfreq=language))
    return Inputs(regression=regression, words=words, times=times, unit=unit, warnings=warnings)


def _check_groups(times: pd.DataFrame, materials: Materials) -> None:
    """Refuse to group readers by a name that has come to mean one of simreader's columns."""
    for name in materials.group_columns:
        if f"own_{name}" in times:
            raise SimreaderError(
                f"{materials.times.file.path}: `groups` names `{name}`, and simreader has a column "
                f"of that name too. Give yours another, as in `rename: {{{name}: my_{name}}}`."
            )


def _warn_of_renamed_keys(times: pd.DataFrame) -> list[Omission]:
    """Return a warning for each column of the user's that `read_times` had to rename."""
    warnings = []
    for name in ("zone", "condition", "measure"):
        new_name = f"own_{name}"
        if new_name in times:
            why = (
                f"simreader has a column of that name, so yours is `{new_name}` in tables and "
                "formulas"
            )
            warnings.append(column_warning(name, why))
    return warnings


def _join_columns_of_text(
    times: pd.DataFrame, words: pd.DataFrame, unit: str, materials: Materials
) -> tuple[pd.DataFrame, list[Omission]]:
    """Give each time the user's columns of its sentence, and warn of those that are renamed."""
    if materials.from_times:
        return times, []
    key = [*PASSAGE_KEY, unit]
    sentence_of_unit = words.groupby(key)["sentence"].first()
    by_sentence = read_user_columns(materials.text)
    by_unit = by_sentence.reindex(sentence_of_unit).set_axis(sentence_of_unit.index)
    times = times.join(by_unit.drop(columns="rt", errors="ignore"), on=key, rsuffix="_of_text")
    warnings = []
    for name in by_unit:
        new_name = f"{name}_of_text"
        if new_name in times:
            why = f"the times have one of that name, so the text's is `{new_name}`"
            warnings.append(column_warning(name, why))
    return times, warnings


def _prefer_user_columns(spec: ReadingEffects, times: pd.DataFrame) -> Regression:
    """Let a formula's `entropy` or `frequency` mean the user's own column, if they have one."""
    regression = spec.regression
    measures = []
    for measure in regression.measures:
        columns = regression.lagged(measure, adaptive_name(measure))
        user_columns = [column for column in columns if column in times]
        if not user_columns:
            measures.append(measure)
        elif measure in spec.required:
            raise SimreaderError(
                f"{spec.materials.times.file.path} has a column `{user_columns[0]}`, and "
                "`predictors` asks for the models'. Rename that column."
            )
    regression = replace(regression, measures=tuple(measures))
    if "frequency" in times and "frequency" not in spec.required:
        regression = replace(regression, finds_language=False)
    return regression


def _warn_of_low_coverage(times: pd.DataFrame, words: pd.DataFrame) -> list[Omission]:
    last_timed = times.groupby(PASSAGE_KEY)["zone"].max()
    coverage = last_timed / words.groupby(PASSAGE_KEY)["zone"].max()
    if coverage.max() < _MIN_COVERAGE:
        why = "they cover only each item's first words. If they number regions, put | between those"
        return [Omission(what="your positions", why=why, category=Category.WARNING)]
    return []
