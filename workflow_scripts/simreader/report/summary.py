"""The job that describes a study's models and corpora in three tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from simreader.models.record import describe_entry, read_record
from simreader.study.specs import ModelEntry, Summary
from simreader.tables import read_table, write_table


def summarise(spec: Summary) -> None:
    records = [(entry, read_record(Path(entry.folder))) for entry in spec.models]
    write_table(spec.table(), pd.DataFrame([_model(*each) for each in records]), spec.notes)
    corpora = {entry.corpus: record for entry, record in records if "corpus" in record}
    rows = [row for name, record in corpora.items() for row in _languages(name, record)]
    write_table(spec.table("corpora"), pd.DataFrame(rows), spec.notes)
    curves = [row for entry in spec.models for row in _curve(entry)]
    columns = None if curves else ["model", "epoch", "valid_perplexity"]
    write_table(spec.table("curves"), pd.DataFrame(curves, columns=columns), spec.notes)


def _curve(entry: ModelEntry) -> list[dict[str, Any]]:
    """A model from elsewhere has none, nor has one that diverged in its first epoch."""
    path, model = Path(entry.folder, "curve.tsv"), describe_entry(entry)
    if not path.exists():
        return []
    # Without times, two runs of a study give the same tables.
    return [model | row for row in read_table(path).drop(columns="seconds").to_dict("records")]


def _model(entry: ModelEntry, record: dict[str, Any]) -> dict[str, Any]:
    schedule = record.get("schedule", {})
    row = describe_entry(entry) | {
        "status": record["status"],
        "learning_rate": schedule.get("learning_rate"),
        "best_epoch": record.get("best_epoch"),
        "valid_perplexity": record.get("valid_perplexity"),
    }
    for name, result in record.get("evaluation", {}).items():
        split, language = name.split(".")
        row[f"{split}_perplexity_{language}"] = result["perplexity"]
        row[f"{split}_unknown_{language}"] = result["unknown"]
    return row | {"layers": record["shape"].get("layers"), "epochs": schedule.get("epochs")}


def _languages(name: str, record: dict[str, Any]) -> list[dict[str, Any]]:
    languages = record["corpus"]["languages"]
    totals = {
        unit: sum(each[unit] for each in languages.values()) for unit in ("sentences", "tokens")
    }
    return [
        {
            "corpus": name,
            "language": language,
            **sizes,
            "share_of_sentences": sizes["sentences"] / totals["sentences"],
            "share_of_tokens": sizes["tokens"] / totals["tokens"],
            "vocabulary": record["vocabulary_size"],
        }
        for language, sizes in languages.items()
    ]
