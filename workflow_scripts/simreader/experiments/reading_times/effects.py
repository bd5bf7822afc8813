"""The job that joins models' surprisals to reading times, and works out their perplexities."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.core.tables import read_noted_table
from simreader.corpora.streams import load_streams
from simreader.corpora.tokenise import tokenise_words
from simreader.corpora.vocabulary import Vocabulary, stored_tokeniser
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import Dropped, beside_ours, model_rows, write_effects
from simreader.materials.published import is_at_hand

from .effects_perplexity import perplexities
from .passages import read_times, read_words, text_columns
from .plan import BINARY, ReadingEffects, Regression, adaptive_name

_WORD = ["sentence", "position"]
_ITEM = ["item", "condition"]


def our_columns(regression: Regression) -> list[str]:
    """The columns that are added to the times."""
    text = ["story", "genre", "sentence", "word"]
    return [*MODEL_COLUMNS, *text, *regression.predictors, regression.response]


def _yielding_to(times: pd.DataFrame, spec: ReadingEffects) -> ReadingEffects:
    """A formula's `entropy` is the user's own column if they have one."""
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
    return replace(spec, regression=replace(spec.regression, measures=tuple(kept)))


def _read(spec: ReadingEffects) -> tuple[ReadingEffects, pd.DataFrame, pd.DataFrame, str, Dropped]:
    """The spec as the times allow it, the words, the times with all the user's columns, what each
    is of, and what the user should know about their files."""
    words = read_words(spec.materials.text)
    times, unit = read_times(spec.materials, words)
    why = "simreader has a column of that name, so yours is `own_{0}` in tables and formulas"
    notes = [
        (f"your column `{n}`", why.format(n)) for n in ("zone", "condition") if f"own_{n}" in times
    ]
    key = [*_ITEM, unit]
    sentences = words.groupby(key)["sentence"].first()
    own = text_columns(spec.materials.text).reindex(sentences).set_axis(sentences.index)
    times = times.join(own.drop(columns="rt", errors="ignore"), on=key, rsuffix="_of_text")
    why = "the times have one of that name, so the text's is `{}_of_text`"
    notes += [
        (f"your column `{name}`", why.format(name)) for name in own if f"{name}_of_text" in times
    ]
    spec = _yielding_to(times, spec)
    times, renamed = beside_ours(
        times, {*our_columns(spec.regression), "edge", "unreadable"} - {"rt"}
    )
    if _is_binary(times) and spec.regression.log_times:
        raise SimreaderError(
            f"{spec.materials.times.file.path}: a measure of 0s and 1s has no `log_times`."
        )
    last = times.groupby(_ITEM)[unit].max() / words.groupby(_ITEM)[unit].max()
    if unit == "zone" and last.max() < 0.7:
        why = "they cover only each item's first words. If they number regions, put | between those"
        notes.append(("your positions", why))
    return spec, words, times, unit, [*notes, *renamed]


def _is_binary(times: pd.DataFrame) -> bool:
    return set(times["rt"].dropna().unique()) <= {0, 1}


def gather(spec: ReadingEffects) -> None:
    spec, words, times, unit, remarks = _read(spec)
    if is_binary := _is_binary(times):  # such as skipping
        kept = replace(spec.regression, keep_skipped=True, shortest=None, longest=None)
        spec = replace(spec, regression=kept)
    models = model_rows(spec)
    scores = {n: read_noted_table(spec.scores[n])[0] for n in models.index}
    plain = [
        each[each["regime"] == "plain"].set_index(_WORD)["unknown"] for each in scores.values()
    ]
    unknown = sum(plain, start=0 * words.set_index(_WORD)["zone"]).fillna(0) > 0
    words = words.join(unknown.rename("unknown_to_any"), on=_WORD)
    if spec.regression.frequency:
        words["frequency"] = _log_frequencies(Path(spec.regression.frequency), words)

    wholes, by_story, word_tables, effects = [], [], [], []
    dropped: list[tuple[str, str]] = []
    for number, model in models.iterrows():
        flagged = scores[number].join(unknown.rename("unknown_to_any"), on=_WORD)
        whole_rows, story_rows = perplexities(flagged, words, spec.average)
        wholes += [{**model, **row} for row in whole_rows]
        by_story += [{**model, **row} for row in story_rows]
        scored = _scored_words(scores[number], words, ["surprisal", *spec.regression.measures])
        word_tables.append(scored.assign(label=model["label"], model=model["model"]))
        rows, dropped = _regression_rows(
            spec.regression, times, _units(spec.regression, scored, unit), unit
        )
        effects.append(pd.DataFrame({**model, **rows}, index=rows.index))

    no_rows = pd.DataFrame(columns=list(dict.fromkeys([*our_columns(spec.regression), *times])))
    tables = {"effects": effects or [no_rows], "words": word_tables or [words[:0]]}
    tables |= {"perplexity": [pd.DataFrame(wholes)], "by-story": [pd.DataFrame(by_story)]}
    whole = {name: pd.concat(each) for name, each in tables.items()}
    write_effects(spec, whole, (), [*dropped, *remarks], [BINARY] * is_binary)


def _log_frequencies(text: Path, words: pd.DataFrame) -> list[float]:
    """log2 of one more than the training count of each word's rarest token."""
    types = Vocabulary.load(text)
    counts = np.bincount(load_streams(text)["train"], minlength=len(types))
    counts[types.unk] = 0
    tokeniser = stored_tokeniser(text)
    return [
        np.log2(1 + min(counts[types.encode(tokens)], default=0))
        for _, sentence in words.groupby("sentence")["word"]
        for tokens in tokenise_words(list(sentence), tokeniser)
    ]


def _scored_words(scores: pd.DataFrame, words: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Each word's plain and adaptive measures. Once for each reader, if in their orders."""
    plain = scores.loc[scores["regime"] == "plain", [*_WORD, "unknown", *measures]]
    adaptive = scores.loc[scores["regime"].isin(["story", "reader"]), ["reader", *_WORD, *measures]]
    if adaptive.empty:
        return words.merge(plain, on=_WORD)
    if adaptive["reader"].isna().all():
        adaptive = adaptive.drop(columns="reader")
    return words.merge(plain, on=_WORD).merge(
        adaptive.rename(columns={each: adaptive_name(each) for each in measures}), on=_WORD
    )


def _units(regression: Regression, words: pd.DataFrame, unit: str) -> pd.DataFrame:
    """The predictors of each word or region that has a time."""
    passage = [*_ITEM, "reader"] if "reader" in words else _ITEM
    last = words.groupby("sentence")["position"].transform("max")
    words = words.assign(
        length=words["word"].str.len(), edge=(words["position"] == 1) | (words["position"] == last)
    )
    if unit == "region":
        ways = dict.fromkeys(["story", "genre", *_WORD], "first") | {"word": " ".join}
        ways |= dict.fromkeys(["length", *regression.scored], "sum")
        ways |= dict.fromkeys(["edge", "unknown_to_any"], "any")
        ways |= {"frequency": "mean"} if regression.frequency else {}
        words = words.groupby([*passage, unit], sort=False).agg(ways).reset_index()
    lagged = [name for name in ("length", "frequency", *regression.scored) if name in words]
    earlier = words.groupby(passage, sort=False)[[*lagged, "unknown_to_any"]]
    words = words.assign(unreadable=words["unknown_to_any"])
    for lag in range(1, regression.spillover + 1):
        shifted = earlier.shift(lag)
        words["unreadable"] |= shifted["unknown_to_any"].eq(True)
        words = words.join(shifted[lagged].add_suffix(f"_{lag}"))
    kept = [*passage, unit, "story", "genre", "sentence", "word", "edge", "unreadable"]
    return words[[*kept, *regression.predictors]]


def _regression_rows(
    regression: Regression, times: pd.DataFrame, units: pd.DataFrame, unit: str
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """The rows to fit, with z-scored predictors, and how many were left out for each reason."""
    key = [*_ITEM, unit, *(["reader"] if "reader" in units else [])]
    rows = units.merge(times, on=key, validate="1:m")
    reader = pd.factorize(rows["reader"], sort=True)[0] if "reader" in rows else 0
    is_development = (reader + rows["sentence"] - 1) % 3 == 0
    reasons = {
        "no time": rows["rt"].isna(),
        "a time of 0": (rows["rt"] == 0) & (regression.log_times or not regression.keep_skipped),
        "too short": rows["rt"] < (regression.shortest or 0),
        "too long": rows["rt"] > (regression.longest or np.inf),
        "first or last in its sentence": rows["edge"] & (not regression.keep_edges),
        "unknown to a model": rows["unreadable"] & (not regression.keep_unknown),
        "too early for spillover": rows[regression.baseline].isna().any(axis=1),
        f"not in the {regression.rows} set": (regression.rows != "all")
        & (is_development != (regression.rows == "development")),
    }
    left_out, dropped = pd.Series(False, rows.index), []
    for reason, applies in reasons.items():
        if count := (applies & ~left_out).sum():
            dropped.append((f"{count} of {len(rows)} times", reason))
        left_out |= applies
    rows = rows[~left_out].drop(columns=["edge", "unreadable"])
    predictors = rows[regression.predictors]
    rows[regression.predictors] = (predictors - predictors.mean()) / predictors.std().replace(0, 1)
    if regression.log_times:
        rows["log_rt"] = np.log(rows["rt"])
    return rows, dropped


def columns(spec: ReadingEffects) -> Levels | None:
    if not (is_at_hand(spec.materials.text) and is_at_hand(spec.materials.times)):
        return None
    spec, _, times, _, _ = _read(spec)
    return dict.fromkeys([*times, *our_columns(spec.regression)])
