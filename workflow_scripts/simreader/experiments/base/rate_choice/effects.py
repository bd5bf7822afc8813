"""The job that gathers all models' sweeps into one table, and says where a choice is in doubt."""

import logging

import pandas as pd

from simreader.core.tables import write_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import model_rows, read_scores

from .plan import SweepTable

log = logging.getLogger(__name__)


def gather(spec: SweepTable) -> None:
    """`ratio` is the perplexity over that with fixed weights."""
    models = model_rows(spec)
    models["text"] = pd.Series(spec.texts)[models.index]
    table = models.merge(read_scores(spec.scores), on="model")
    fixed = table[table["rate"] == 0].set_index("model")["perplexity"]
    table["ratio"] = table["perplexity"] / table["model"].map(fixed)
    table["warning"] = [
        _doubt(spec.rates, row.rate, row.ratio) if row.chosen else "" for row in table.itertuples()
    ]
    for warning, rows in table[table["warning"] != ""].groupby("warning"):
        log.warning("%s, %s: %s.", spec.name, ", ".join(rows["label"].unique()), warning)
    write_table(spec.table(), table, spec.notes)


def _doubt(rates: tuple[float, ...], rate: float, ratio: float) -> str:
    if ratio >= 1:
        return "no rate in the list beats fixed weights"
    if rate == rates[0]:
        return "the best rate is the lowest in the list, so a lower one may be better"
    if rate == rates[-1]:
        return "the best rate is the highest in the list, so a higher one may be better"
    return ""


def columns(spec: SweepTable) -> Levels:
    """Nothing is fitted to this table."""
    return {}
