"""Reading times that hold their own words, and are noise until a test plants an effect."""

import numpy as np
import pandas as pd

NOUNS = ["king", "queen", "baker", "lamp", "ring", "desk", "rope", "chair", "piano"]


def noise_times(sentences=12, readers=3):
    """Return a row for each reader and word of sentences that have eleven words each."""
    random = np.random.default_rng(0)
    frame = "the {} sold the {} and the {} found the {}"
    words = []
    for item in range(1, sentences + 1):
        sentence = frame.format(*random.choice(NOUNS, 4))
        for position, word in enumerate(sentence.split(), 1):
            words.append({"item": item, "position": position, "word": word})
    rows = pd.DataFrame(words).merge(pd.DataFrame({"reader": range(readers)}), how="cross")
    return rows.assign(rt=random.normal(300, 20, len(rows)).round())
