"""The job that joins models' surprisals to reading times, and works out their perplexities."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.prose import counted
from simreader.core.specs import FrequencySource
from simreader.core.tables import read_noted_table
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import (
    Category,
    Dropped,
    Omission,
    beside_ours,
    column_warning,
    model_rows,
    write_effects,
)
from simreader.materials.datasets import is_available
from simreader.materials.frequencies import find_language, log_frequencies
from simreader.materials.reading_times.trimming import check_trimming

from .effects_perplexity import perplexities
from .effects_rows import ITEM, WORD, is_binary, regression_rows, scored_words, units_of, z_scored
from .passages import read_words, text_columns
from .specs import BINARY, TEXT_WORD, ReadingEffects, Regression, adaptive_name
from .times import SKIPPED, read_times


def our_columns(regression: Regression) -> list[str]:
    """The columns that are added to the times."""
    text = ["story", "genre", "sentence", "word", TEXT_WORD]
    return [*MODEL_COLUMNS, *text, *regression.predictors, regression.response]


def _yielding_to(times: pd.DataFrame, spec: ReadingEffects) -> ReadingEffects:
    """A formula's `entropy` or `frequency` is the user's own column if they have one."""
    kept = []
    for name in spec.regression.measures:
        theirs = [
            each for each in spec.regression.lagged(name, adaptive_name(name)) if each in times
        ]
        if theirs and name in spec.required:
            raise SimreaderError(
                f"{spec.materials.times.file.path} has a column `{theirs[0]}`, and `predictors` "
                "asks for the models'. Rename that column."
            )
        kept += [] if theirs else [name]
    regression = replace(spec.regression, measures=tuple(kept))
    if "frequency" in times and "frequency" not in spec.required:
        regression = replace(regression, finds_language=False)
    return replace(spec, regression=regression)


def _with_language(spec: ReadingEffects, words: pd.DataFrame) -> ReadingEffects:
    """Take wordfreq's norms for the text's language, where the study names no source."""
    if not spec.regression.finds_language:
        return spec
    place = f"{spec.name}, {spec.materials.text.file.path}"
    language = find_language(words["word"], place, spec.regression.languages)
    return replace(
        spec, regression=replace(spec.regression, norms=FrequencySource(wordfreq=language))
    )


def _read(spec: ReadingEffects) -> tuple[ReadingEffects, pd.DataFrame, pd.DataFrame, str, Dropped]:
    """The spec as the times allow it, the words, the times with all the user's columns, what each
    is of, and what the user should know about their files."""
    words = read_words(spec.materials.text, spec.materials.from_times)
    times, unit = read_times(spec.materials, words)
    why = "simreader has a column of that name, so yours is `own_{0}` in tables and formulas"
    notes = [
        column_warning(n, why.format(n))
        for n in ("zone", "condition", "measure")
        if f"own_{n}" in times
    ]
    key = [*ITEM, unit]
    sentences = words.groupby(key)["sentence"].first()
    own = pd.DataFrame() if spec.materials.from_times else text_columns(spec.materials.text)
    own = own.reindex(sentences).set_axis(sentences.index)
    times = times.join(own.drop(columns="rt", errors="ignore"), on=key, rsuffix="_of_text")
    why = "the times have one of that name, so the text's is `{}_of_text`"
    notes += [column_warning(name, why.format(name)) for name in own if f"{name}_of_text" in times]
    spec = _yielding_to(times, spec)
    check_trimming(times, spec.regression.trimming, spec.materials.times.file.path)
    times, renamed = beside_ours(
        times, {*our_columns(spec.regression), "edge", "unreadable"} - {"rt"}
    )
    if is_binary(times) and spec.regression.log_times:
        raise SimreaderError(
            f"{spec.materials.times.file.path}: a measure of 0s and 1s has no `log_times`."
        )
    last = times.groupby(ITEM)[unit].max() / words.groupby(ITEM)[unit].max()
    if unit == "zone" and last.max() < 0.7:
        why = "they cover only each item's first words. If they number regions, put | between those"
        notes.append(Omission(what="your positions", why=why, category=Category.WARNING))
    return _with_language(spec, words), words, times, unit, [*notes, *renamed]


def _with_frequency(regression: Regression, words: pd.DataFrame) -> tuple[pd.DataFrame, Dropped]:
    if not regression.norms:
        return words, []
    sentences = [list(each) for _, each in words.groupby("sentence")["word"]]
    values, lacking = log_frequencies(regression.norms, sentences)
    some = " ".join([*lacking[:20], *["and more"] * (len(lacking) > 20)])
    why = f"they lack {counted(len(lacking), 'word')}, taken to be as rare as their rarest: {some}"
    warning = Omission(what="your frequency norms", why=why, category=Category.WARNING)
    return words.assign(frequency=values), [warning] if lacking else []


def _unknown_to_any(scores: Iterable[pd.DataFrame], words: pd.DataFrame) -> pd.Series:
    """Say for each word whether one of the models with these scores does not know it."""
    plain = [table[table["regime"] == "plain"].set_index(WORD)["unknown"] for table in scores]
    unknown = sum(plain, start=0 * words.set_index(WORD)["zone"]).fillna(0) > 0
    return unknown.rename("unknown_to_any")


def gather(spec: ReadingEffects) -> None:
    spec, words, times, unit, remarks = _read(spec)
    regression, models = spec.regression, model_rows(spec)
    scores = {n: read_noted_table(spec.scores[n])[0] for n in models.index}
    words, lacking = _with_frequency(regression, words)
    unknown = _unknown_to_any(scores.values(), words)
    # The words that only a baseline lacks stay in the networks' fits, which it must not change.
    is_baseline = models["model"].isin(spec.baselines)
    unknown_to_networks = _unknown_to_any((scores[n] for n in models.index[~is_baseline]), words)
    language = regression.norms.wordfreq if regression.norms else None

    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    counts: dict[bool, Dropped] = {}  # of the times that were left out, by `is_baseline`
    for number, model in models.iterrows():
        flagged = scores[number].join(unknown, on=WORD)
        for name, found in zip(
            ("perplexity", "by-story"), perplexities(flagged, words, spec.average), strict=True
        ):
            tables[name].append(pd.DataFrame([{**model, **row} for row in found]))
        marked = words.join(unknown if is_baseline[number] else unknown_to_networks, on=WORD)
        scored = scored_words(scores[number], marked, ["surprisal", *regression.measures])
        names = {"label": model["label"], "model": model["model"]}
        tables["words"].append(_with_own(spec, scored.assign(**names)))
        units = units_of(regression, scored, unit)
        rows, left_out = regression_rows(spec.materials, regression, times, units, unit)
        counts[bool(is_baseline[number])] = left_out
        rows, scales = z_scored(rows, regression.predictors)
        tables["effects"].append(pd.DataFrame({**model, **rows}, index=rows.index))
        scales = scales.assign(unit=unit.replace("zone", "word"), language=language)
        tables["scales"].append(scales.assign(**names))

    dropped = list(counts.get(False, counts.get(True, ())))
    for_baselines = [count for count in counts.get(True, ()) if count not in dropped]
    dropped += [replace(count, what=f"{count.what}, for the baselines") for count in for_baselines]
    empty = {"effects": pd.DataFrame(columns=_columns(spec, times)), "words": words[:0]}
    empty["scales"] = pd.DataFrame(columns=["predictor", "language", "model"])
    whole = {
        name: pd.concat(tables[name] or [empty.get(name, pd.DataFrame())])
        for name in spec.tables
        if name != "dropped"
    }
    notes = [BINARY] if is_binary(times) else []
    write_effects(spec, whole, (), [*dropped, *remarks, *lacking], notes)


def _with_own(spec: ReadingEffects, words: pd.DataFrame) -> pd.DataFrame:
    if spec.materials.from_times:
        return words
    return words.join(beside_ours(text_columns(spec.materials.text), words)[0], on="sentence")


def _columns(spec: ReadingEffects, times: pd.DataFrame) -> list[str]:
    lost = {SKIPPED, *["reader", "trial"] * spec.regression.means}
    return [
        each for each in dict.fromkeys([*our_columns(spec.regression), *times]) if each not in lost
    ]


def columns(spec: ReadingEffects) -> Levels | None:
    if not (is_available(spec.materials.text) and is_available(spec.materials.times)):
        return None
    spec, _, times, _, _ = _read(spec)
    if (
        (norms := spec.regression.norms)
        and not norms.text
        and is_available(norms.table or spec.materials.text)
    ):
        log_frequencies(norms, [["a"]])
    found: Levels = dict.fromkeys(_columns(spec, times))
    return found | (
        {"measure": set(dict(spec.materials.measures))} if spec.materials.measures else {}
    )
