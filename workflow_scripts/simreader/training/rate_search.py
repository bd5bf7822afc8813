"""Picks a learning rate from trial models."""

from pathlib import Path

from simreader.core import SimreaderError, read_json, write_json
from simreader.core.model_specs import RateChoice
from simreader.models.record import read_record


def pick_rate(spec: RateChoice) -> None:
    records = [read_record(Path(folder)) for folder in spec.trials]
    trials = [
        {"learning_rate": each["schedule"]["learning_rate"], "perplexity": each["valid_perplexity"]}
        for each in records
    ]
    if not (usable := [trial for trial in trials if trial["perplexity"] is not None]):
        rates = ", ".join(f"{trial['learning_rate']:g}" for trial in trials)
        raise SimreaderError(
            f"The {spec.type} diverged at every rate of its search ({rates}). Try lower ones."
        )
    best = min(usable, key=lambda trial: trial["perplexity"])
    write_json(spec.folder / "search.json", {"picked": best["learning_rate"], "trials": trials})


def picked_rate(folder: Path) -> float:
    return float(read_json(folder / "search.json")["picked"])
