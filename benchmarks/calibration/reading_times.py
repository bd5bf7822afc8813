"""Simulate times that depend on frequency, as surprisal does too, and perhaps on context."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import wordfreq

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry

EFFECT = 8.0  # ms for a bit of the surprisal that comes of a word's context
SENTENCE_COUNT = 12
SENTENCE_LENGTH = 14
READER_COUNT = 8
BITS_PER_ZIPF = -2.0
MS_PER_ZIPF = -20.0
# Surprisal varies by these, in bits.
CONTEXT_SD = 2.0  # All models share this part.
MODEL_ERROR_SDS = np.linspace(0.5, 1.5, 11)  # Each seed draws one of these for its own errors.
# Times vary by these, in ms.
SPELLING_SD = 15.0
WORD_SD = 20.0
READER_SD = 40.0
READER_SLOPE_SD = 2.0  # for a bit
TRIAL_SD = 40.0


@cache
def _text() -> pd.DataFrame:
    """Return a row for each word of a text whose words are as common as they are in English."""
    common = [word for word in wordfreq.top_n_list("en", 2000) if word.isalpha()]
    frequencies = np.array([wordfreq.word_frequency(word, "en") for word in common])
    words = np.random.default_rng(0).choice(
        common, size=SENTENCE_COUNT * SENTENCE_LENGTH, p=frequencies / frequencies.sum()
    )
    item, position = np.divmod(np.arange(len(words)), SENTENCE_LENGTH)
    zipf = [wordfreq.zipf_frequency(word, "en") for word in words]
    return pd.DataFrame({"item": item + 1, "position": position + 1, "word": words, "zipf": zipf})


@cache
def _study() -> SimulatedStudy:
    # These save time and change no estimate. From 5,000 rows on, that engine is the default.
    quicker = {"frequency": {"wordfreq": "en"}, "fit": {"engine": "crossproducts"}}
    return SimulatedStudy(study_with(x={"type": "reading_times", "times": "times.csv", **quicker}))


def _write_times(context: np.ndarray, effect: float, random: np.random.Generator) -> None:
    """Write readers' times, given the bits of each word's surprisal that come of its context."""
    text = _text()
    spelling_of_word, spellings = pd.factorize(text["word"])
    word_means = 500 + MS_PER_ZIPF * text["zipf"] + random.normal(0, WORD_SD, len(text))
    word_means += random.normal(0, SPELLING_SD, len(spellings))[spelling_of_word]
    tables = []
    for reader in range(READER_COUNT):
        pace = random.normal(0, READER_SD)
        slope = random.normal(effect, READER_SLOPE_SD)
        times = random.normal(word_means + pace + slope * context, TRIAL_SD)
        tables.append(text.drop(columns="zipf").assign(reader=reader, rt=times.round()))
    pd.concat(tables).to_csv("times.csv", index=False)


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for a word's surprisal, and for that of the two words before it."""
    random = np.random.default_rng(seed)
    text = _text()
    context = random.normal(0, CONTEXT_SD, len(text))
    _write_times(context, effect, random)

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        errors = random.normal(0, random.choice(MODEL_ERROR_SDS), len(text))
        bits = 22 + BITS_PER_ZIPF * text["zipf"] + context + errors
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
    fitted_words = _text().query(f"2 < position < {SENTENCE_LENGTH}")
    variance_beyond_frequency = CONTEXT_SD**2 + MODEL_ERROR_SDS**2
    deviation = np.sqrt(variance_beyond_frequency + (BITS_PER_ZIPF * fitted_words["zipf"]).var())
    return float(np.mean(effect * CONTEXT_SD**2 / variance_beyond_frequency * deviation))
