"""Picks a learning rate from trial models."""

from pathlib import Path

from simreader.core import SimreaderError, read_json, write_json
from simreader.core.model_specs import RateSearchSpec
from simreader.models.record import ModelRecord

_SEARCH_FILE = "search.json"


def pick_rate(spec: RateSearchSpec) -> None:
    """Write down each trial's rate and validation perplexity, and the rate of the best one."""
    trials = []
    perplexity_by_rate = {}
    rates = []
    for folder in spec.trials:
        record = ModelRecord.load(Path(folder))
        assert record.schedule and record.schedule.learning_rate
        rate = record.schedule.learning_rate
        rates.append(f"{rate:g}")
        trials.append({"learning_rate": rate, "perplexity": record.valid_perplexity})
        if record.valid_perplexity is not None:  # a model that diverged has none
            perplexity_by_rate[rate] = record.valid_perplexity
    if not perplexity_by_rate:
        raise SimreaderError(
            f"The {spec.type} diverged at every rate of its search ({', '.join(rates)}). "
            "Try lower ones."
        )
    best_rate = min(perplexity_by_rate, key=lambda rate: perplexity_by_rate[rate])
    write_json(spec.folder / _SEARCH_FILE, {"picked": best_rate, "trials": trials})


def picked_rate(folder: Path) -> float:
    """Return the learning rate that the search in this folder picked."""
    return float(read_json(folder / _SEARCH_FILE)["picked"])
