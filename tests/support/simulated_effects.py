"""Simulated effects of items in models, and a way to fit them."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.specs import FitSpec


def null_data(seed, architectures=("srn", "lstm"), sizes=(-1, 0, 1), seeds="123", items=10):
    """Simulated effects in which models and items differ by chance alone."""
    chance = np.random.default_rng(seed)
    cells = product(architectures, sizes, seeds, map(str, range(items)))
    data = pd.DataFrame(cells, columns=["architecture", "log_size", "seed", "item"])
    model = np.arange(len(data)) // items
    by_model, by_item = chance.normal(0, 0.3, model.max() + 1), chance.normal(0, 0.3, items)
    noise = chance.normal(0, 0.4, len(data))
    data = data.assign(corpus="english", label=data.architecture + data.log_size.astype(str))
    return data.assign(
        model=model.astype(str), effect=by_model[model] + by_item[data["item"].astype(int)] + noise
    )


def fitted(data, formula, **settings):
    write_table(Path("effects.tsv"), data, ["Simulated"])
    spec = FitSpec(
        study="study",
        name="fit",
        notes=(),
        data="effects.tsv",
        formula=formula,
        default="simreader.experiments.contrast.formula:default_formula",
        **settings,
    )
    fit_table(spec)
    return read_table(spec.table())
