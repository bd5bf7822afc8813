"""The job that works out the held-out gain of each snapshot, against how much it had read."""

from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import model_rows, write_effects
from simreader.figures.labels import language_name
from simreader.models.record import read_record
from simreader.stats.pooling import over_units

from ..effects_rows import scored_words, units_of, z_scored
from ..passages import read_words
from .cross_validation import cells, formulas, gains, per_1000_rows, word_key
from .match import ALL
from .specs import ExposureEffects
from .tables import INTERVAL

_LINE = ["label", "corpus", "architecture", "predictor"]


def gather(spec: ExposureEffects) -> None:
    data = read_noted_table(spec.comparison.data, ["measure"])[0]
    words = read_words(spec.materials.text, spec.materials.from_times).assign(unknown_to_any=False)
    controls, candidates = formulas(spec.comparison)
    candidates = {name: each for name, each in candidates.items() if "adaptive" not in name}
    key, regression, found = word_key(data), spec.regression, []
    scored = regression.lagged(*regression.scored)
    compared = list(cells(spec.comparison, data))
    for number, model in model_rows(spec).iterrows():
        scores = read_noted_table(spec.scores[number])[0]
        parts = [(levels, rows[rows["model"] == model["model"]]) for levels, rows in compared]
        exposure = _exposure(spec, Path(spec.models[number].folder), scores)
        for step, (read, own) in enumerate(scores.groupby("read"), 1):
            own = scored_words(own, words, ["surprisal", *regression.measures])
            units = units_of(regression, own, key[1]).set_index(key)[scored]
            for levels, rows in parts:
                rows = z_scored(rows.drop(columns=scored).join(units, on=key), scored)[0]
                table = gains(spec.comparison, rows, controls, candidates)
                names = model[[*_LINE[:3], "model", "seed"]]
                found.append(table.assign(**levels, **names, snapshot=step, tokens=exposure[read]))
    by, points, changes = list(spec.comparison.by), [], []
    if found:
        table = pd.concat(found, ignore_index=True)
        for levels, own in table.groupby([*by, *_LINE, "snapshot"], sort=False):
            estimate = over_units(per_1000_rows(own, "sentence"))[:3]
            points.append((*levels, round(own["tokens"].mean()), *estimate))
        changes = _changes(table, by)
    curves = pd.DataFrame(points, columns=[*by, *_LINE, "snapshot", "tokens", *INTERVAL])
    curves["of"] = language_name(spec.language) if spec.language else ""
    change = pd.DataFrame(changes, columns=[*by, "predictor", "label", *INTERVAL])
    write_effects(spec, {"effects": curves, "change": change})


def _exposure(spec: ExposureEffects, folder: Path, scores: pd.DataFrame) -> pd.Series:
    """The tokens in the language that each snapshot had read, by all the tokens that it had."""
    stops = scores.groupby("read")["phase"].first()
    corpus = read_record(folder)["corpus"]
    languages = [part["language"] for part in corpus["settings"]["parts"]]
    sizes = np.array(
        [sum(corpus["languages"][each].values()) / languages.count(each) for each in languages]
    )
    # How much of each text is in each phase
    mixes, presentation = np.eye(len(sizes)), corpus["settings"]["presentation"]
    if presentation == "overlapping":
        mixes = (mixes + np.eye(len(sizes), k=-1)) / 2
        mixes[-1, -1] = 1
    elif presentation != "in_turn":
        mixes = np.ones((1, len(sizes)))
    counts = [spec.language in (None, each) for each in languages]
    shares = (mixes * sizes) @ counts / (mixes @ sizes)
    return pd.Series(np.cumsum(np.diff(stops.index, prepend=0) * shares[stops - 1]), stops.index)


def _changes(table: pd.DataFrame, by: list[str]) -> list[tuple[object, ...]]:
    """The gain at the end, less that of the snapshot that lies nearest to half of the exposure."""
    tokens = table.groupby(["model", "snapshot"])["tokens"].first()
    halves = (tokens / tokens.groupby("model").transform("max") - 0.5).abs()
    places, rows = table.set_index(["model", "snapshot"]).index, []
    table = table.assign(
        is_half=places.isin(halves.groupby("model").idxmin()),
        is_last=table["snapshot"] == table.groupby("model")["snapshot"].transform("max"),
    )
    for levels, cell in table.groupby([*by, "predictor"], sort=False):
        for label, own in [(ALL, cell), *cell.groupby("label", sort=False)]:
            last, half = (per_1000_rows(own[own[c]], "sentence") for c in ("is_last", "is_half"))
            rows.append((*levels, label, *over_units(last - half)[:3]))
    return rows


def columns(spec: ExposureEffects) -> Levels:
    return {}
