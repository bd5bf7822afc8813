"""Small texts with made-up reading times, and studies of them."""

import numpy as np
import pandas as pd

from simreader import api
from support.helpers import adaptive_study

NOUNS = ["king", "queen", "baker", "lamp", "piano", "chair", "ring", "desk", "rope"]
TEXT = """item\tstory\tgenre\tsentence
1\t1\ttale\tThe king sold the lamp today.
1\t1\ttale\tThe zzqx sold the lamp again.
2\t2\treport\tThe queen found the king again.
"""


def own_times(readers="ab"):
    places = [(1, n) for n in range(1, 13)] + [(2, n) for n in range(1, 7)]
    rows = [
        (r, item, n, 100 * item + n, item if r == "a" else 3 - item)
        for r in readers
        for item, n in places
    ]
    return pd.DataFrame(rows, columns=["reader", "item", "position", "rt", "trial"])


def reading_study(model, times, **settings):
    """30 sentences read by 4 readers. `times` makes their times from the words' table."""
    chance = np.random.default_rng(0)
    sentences = [
        "The {} sold the {} and the {}.".format(*chance.choice(NOUNS, 3)) for _ in range(30)
    ]
    pd.DataFrame({"item": range(1, 31), "sentence": sentences}).to_csv("text.csv", index=False)
    words = api.score(api.load_model(model), sentences).rename(columns={"sentence": "item"})
    rows = words.merge(pd.DataFrame({"reader": list("abcd")}), how="cross")
    rows["noise"], rows["rating"] = chance.normal(size=(2, len(rows)))
    rows["copy"] = rows.surprisal + 0.001 * rows.rating
    rows.assign(rt=times(rows))[["reader", "item", "position", "rt", "copy", "rating"]].to_csv(
        "times.csv", index=False
    )
    plain = {"spillover": 0, "frequency": False, "random_slopes": False, "rate": 1}
    settings = {"exclude": {"unknown": False}} | plain | settings
    return adaptive_study(
        model, type="reading_times", text="text.csv", times="times.csv", **settings
    )


def planted(rows):
    return 300 + 20 * rows["copy"] + 5 * rows.noise
