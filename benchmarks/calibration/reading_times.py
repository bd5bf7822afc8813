"""Readers' times that depend on frequency, which surprisal does too, and perhaps on context."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import wordfreq

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry

EFFECT = 8.0  # ms for a bit of the surprisal that comes of a word's context
SENTENCES, LENGTH, READERS = 12, 14, 8
BITS_FOR_ZIPF, MS_FOR_ZIPF = -2.0, -20.0
CONTEXT = 2.0  # standard deviation in bits, which all models share
MODEL_ERRORS = np.linspace(0.5, 1.5, 11)  # one of these is that of a seed's own errors
# Standard deviations in ms, and for a reader's slope in ms for a bit
SPELLING, WORD, READER, READER_SLOPE, TRIAL = 15.0, 20.0, 40.0, 2.0, 40.0


@cache
def _text() -> pd.DataFrame:
    """Return a row for each word of a text whose words are as common as they are in English."""
    common = [word for word in wordfreq.top_n_list("en", 2000) if word.isalpha()]
    chances = np.array([wordfreq.word_frequency(word, "en") for word in common])
    words = np.random.default_rng(0).choice(common, SENTENCES * LENGTH, p=chances / chances.sum())
    item, position = np.divmod(np.arange(len(words)), LENGTH)
    zipf = [wordfreq.zipf_frequency(word, "en") for word in words]
    return pd.DataFrame({"item": item + 1, "position": position + 1, "word": words, "zipf": zipf})


@cache
def _study() -> SimulatedStudy:
    # These save time and change no estimate. From 5,000 rows on, that engine is the default.
    quicker = {"frequency": {"wordfreq": "en"}, "fit": {"engine": "crossproducts"}}
    return SimulatedStudy(study_with(x={"type": "reading_times", "times": "times.csv", **quicker}))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for a word's surprisal, and for that of the two words before it."""
    random, text = np.random.default_rng(seed), _text()
    context = random.normal(0, CONTEXT, len(text))
    spelling, spellings = pd.factorize(text["word"])
    shared = 500 + MS_FOR_ZIPF * text["zipf"] + random.normal(0, WORD, len(text))
    shared += random.normal(0, SPELLING, len(spellings))[spelling]
    readers = []
    for reader in range(READERS):
        pace, slope = random.normal(0, READER), random.normal(effect, READER_SLOPE)
        times = random.normal(shared + pace + slope * context, TRIAL)
        readers.append(text.drop(columns="zipf").assign(reader=reader, rt=times.round()))
    pd.concat(readers).to_csv("times.csv", index=False)

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        errors = random.normal(0, random.choice(MODEL_ERRORS), len(text))
        bits = 22 + BITS_FOR_ZIPF * text["zipf"] + context + errors
        scores = text.rename(columns={"item": "sentence"})
        return scores.assign(regime="plain", reader="", tokens=1, unknown=0, surprisal=bits)

    _study().run(simulate, "effects x", "fit x.fit")
    current, *earlier = _study().findings("x")
    spillover = [outcome for finding in earlier for outcome in outcomes(finding, 0.0)]
    return [*outcomes(current, _true_coefficient(effect)), *spillover]


def _true_coefficient(effect: float) -> float:
    """Return the ms for one standard deviation of surprisal, as a mean over all possible seeds.

    A model's own errors flatten its slope, and widen its standard deviation.
    """
    fitted = _text().query(f"2 < position < {LENGTH}")
    beyond_frequency = CONTEXT**2 + MODEL_ERRORS**2
    deviation = np.sqrt(beyond_frequency + (BITS_FOR_ZIPF * fitted["zipf"]).var())
    return float(np.mean(effect * CONTEXT**2 / beyond_frequency * deviation))
