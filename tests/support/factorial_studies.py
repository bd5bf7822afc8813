"""A generated self-paced reading experiment that crosses two factors, in two groups of readers."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from support.helpers import adaptive_study

FACTORS = {"ambiguity": ["Amb", "Unamb"], "distance": ["Long", "Short"]}
CELLS = list(product(*FACTORS.values()))
NOUNS = "king queen baker farmer".split()
THINGS = "lamp rope ring desk".split()
TARGET = 5  # the number of the word at which effects are planted


def sentence_of(item, ambiguity, distance):
    """Return an item's sentence, whose conditions differ before the marked words."""
    verb = "sold" if ambiguity == "Amb" else "found"
    article = "the" if distance == "Long" else "a"
    return f"the {NOUNS[item % 4]} {verb} {article} [{THINGS[item // 4 % 4]}] [today] ."


def write_items(count=16):
    rows = [
        (item, "_".join(cell), sentence_of(item, *cell))
        for item, cell in product(range(count), CELLS)
    ]
    pd.DataFrame(rows, columns=["item", "condition", "sentence"]).to_csv("items.csv", index=False)


def simulated_words(
    seed=0, readers=32, items=16, groups=("L1", "L2"), effects=None, slopes=0.04, correlation=0
):
    """Return a time for each word, in a Latin square.

    `effects` has sizes in log ms at the target, under `a`, `d`, `g` and their products, such as `ad`.
    They stand for ambiguity, distance and group, each coded +0.5 for its first level and -0.5 else.
    Readers and items differ in their speed, and by the SD `slopes` in every effect that they can.
    """
    random = np.random.default_rng(seed)
    terms = ["", "a", "d", "ad", "g", "ag", "dg", "adg"]
    of_readers = random.normal(0, [0.2, *[slopes] * 3, *[0] * 4], (readers, 8))
    of_items = random.normal(0, [0.1, *[slopes] * 7], (items, 8))
    # The slower a reader or an item is, the larger all of its effects can be.
    of_readers[:, 1:4] = (
        np.sqrt(1 - correlation**2) * of_readers[:, 1:4]
        + correlation * slopes * of_readers[:, :1] / 0.2
    )
    of_items[:, 1:] = (
        np.sqrt(1 - correlation**2) * of_items[:, 1:] + correlation * slopes * of_items[:, :1] / 0.1
    )
    planted = np.array([(effects or {}).get(term, 0) for term in terms])
    rows = []
    for reader, item in product(range(readers), range(items)):
        group = groups[reader // 4 % len(groups)]
        cell = CELLS[(reader + item) % 4]
        are_first = {"a": cell[0] == "Amb", "d": cell[1] == "Long", "g": group == groups[0]}
        codes = np.array([np.prod([are_first[name] - 0.5 for name in term]) for term in terms])
        words = sentence_of(item, *cell).replace("[", "").replace("]", "").split()
        for position, word in enumerate(words, 1):
            log_rt = 6 + codes @ (of_readers[reader] + of_items[item]) + random.normal(0, 0.1)
            if position == TARGET:
                log_rt += codes @ planted
            rows.append((f"p{reader}", group, item, "_".join(cell), position, word, np.exp(log_rt)))
    columns = ["reader", "group", "item", "condition", "position", "word", "rt"]
    return pd.DataFrame(rows, columns=columns).round({"rt": 0})


def factorial_study(model, times, people=None, **contrast):
    """Write these times and their items, and return a contrast of them without a model."""
    times.to_csv("times.csv", index=False)
    if not Path("items.csv").exists():
        write_items()
    settings = {
        "type": "contrast",
        "models": [],
        "stimuli": "items.csv",
        "regions": ["target", "after"],
        "factors": FACTORS,
        "people": {"path": "times.csv", "groups": "group"} | (people or {}),
    } | contrast
    given = {key: value for key, value in settings.items() if value is not None}
    if not given["models"]:
        return {"name": "study", "experiments": {"it": given}}
    return adaptive_study(model, **given)
