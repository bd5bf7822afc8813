"""The job that describes a study's models and corpora in two tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from simreader.models.record import describe_entry, read_record
from simreader.study.specs import ModelEntry, Summary
from simreader.tables import write_table


def summarise(spec: Summary) -> None:
    records = [(entry, read_record(Path(entry.folder))) for entry in spec.models]
    write_table(spec.table(), pd.DataFrame([_model(*each) for each in records]), spec.notes)
    corpora = {entry.corpus: record for entry, record in records if "corpus" in record}
    rows = [row for name, record in corpora.items() for row in _languages(name, record)]
    write_table(spec.table("corpora"), pd.DataFrame(rows), spec.notes)


def _model(entry: ModelEntry, record: dict[str, Any]) -> dict[str, Any]:
    row = describe_entry(entry) | {
        "status": record["status"],
        "learning_rate": record.get("schedule", {}).get("learning_rate"),
        "best_epoch": record.get("best_epoch"),
        "valid_perplexity": record.get("valid_perplexity"),
    }
    for name, result in record.get("evaluation", {}).items():
        split, language = name.split(".")
        row[f"{split}_perplexity_{language}"] = result["perplexity"]
        row[f"{split}_unknown_{language}"] = result["unknown"]
    return row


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
