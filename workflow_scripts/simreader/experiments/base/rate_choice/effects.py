"""The job that gathers all models' sweeps into one table, and says where a choice is in doubt."""

import logging

from simreader.core.tables import write_table
from simreader.experiments import Levels
from simreader.experiments.effect_tables import model_rows, read_scores

from .plan import SweepTable

log = logging.getLogger(__name__)


def gather(spec: SweepTable) -> None:
    """Write each model's perplexity at each rate, and its `ratio` to that with fixed weights."""
    models = model_rows(spec)
    # Diverged models have no row, so the index says which text is whose.
    models["text"] = [spec.texts[index] for index in models.index]
    table = models.merge(read_scores(spec.scores), on="model")
    fixed_perplexity = table[table["rate"] == 0].set_index("model")["perplexity"]
    table["ratio"] = table["perplexity"] / table["model"].map(fixed_perplexity)
    table["warning"] = [
        _warning_on_choice(spec.rates, row.rate, row.ratio) if row.chosen else ""
        for row in table.itertuples()
    ]
    for warning, rows in table[table["warning"] != ""].groupby("warning"):
        log.warning("%s, %s: %s.", spec.name, ", ".join(rows["label"].unique()), warning)
    write_table(spec.table(), table, spec.notes)


def _warning_on_choice(rates: tuple[float, ...], chosen_rate: float, ratio: float) -> str:
    """Say why the chosen one of these ascending rates is in doubt, or return "" if it is not."""
    if ratio >= 1:
        return "no rate in the list beats fixed weights"
    if chosen_rate == rates[0]:
        return "the best rate is the lowest in the list, so a lower one may be better"
    if chosen_rate == rates[-1]:
        return "the best rate is the highest in the list, so a higher one may be better"
    return ""


def columns(spec: SweepTable) -> Levels:
    """Return no columns, since nothing is fitted to this table."""
    return {}
