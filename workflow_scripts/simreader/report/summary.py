"""The job that describes a study's models and corpora in three tables."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core.model_specs import ModelEntry
from simreader.core.tables import read_table, write_table
from simreader.corpora.vocabulary import UNTRAINED_UNK, Vocabulary
from simreader.models.record import describe_entry, read_record
from simreader.report.specs import Summary

log = logging.getLogger(__name__)


def summarise(spec: Summary) -> None:
    records = [(entry, read_record(Path(entry.folder))) for entry in spec.models]
    models = pd.DataFrame([_model(*each) for each in records])
    write_table(spec.table(), models, spec.notes)
    # Stored models outlive the warning that their corpus gave. A toy grammar has no unknown word.
    meets_unknown = models.filter(like="valid_unknown_").gt(0).any(axis=1)
    for name in models.loc[meets_unknown & models["train_unknown"].eq(0), "corpus"].unique():
        log.warning("The corpus '%s' %s", name, UNTRAINED_UNK)
    write_table(spec.table("corpora"), _corpora(records), spec.notes)
    curves = [row for each in records for row in _curve(*each)]
    columns = None if curves else ["model", "epoch", "valid_perplexity"]
    write_table(spec.table("curves"), pd.DataFrame(curves, columns=columns), spec.notes)


def _curve(entry: ModelEntry, record: dict[str, Any]) -> list[dict[str, Any]]:
    """A model from elsewhere may have none, nor has one that diverged in its first epoch."""
    rows = record.get("curve", []) if entry.size else []
    if "curve" not in record and (path := Path(entry.folder, "curve.tsv")).exists():
        # Without times, two runs of a study give the same tables.
        rows = read_table(path).drop(columns="seconds").to_dict("records")
    return [describe_entry(entry) | row | _kept(record) for row in rows]


def _kept(record: dict[str, Any]) -> dict[str, int]:
    """Nothing where it is the best epoch."""
    schedule = record.get("schedule", {})
    return {"kept_epoch": schedule["epochs"]} if schedule.get("keep") == "last" else {}


def _model(entry: ModelEntry, record: dict[str, Any]) -> dict[str, Any]:
    schedule = record.get("schedule", {})
    row = describe_entry(entry) | {"status": record["status"]}
    row["learning_rate"] = schedule.get("learning_rate")
    row |= {"best_epoch": record.get("best_epoch"), **_kept(record)}
    row["valid_perplexity"] = record.get("valid_perplexity")
    is_ours = "corpus" in record
    row["train_unknown"] = Vocabulary.load(Path(entry.folder)).share_unknown if is_ours else None
    for name, result in record.get("evaluation", {}).items():
        split, language = name.split(".")
        row[f"{split}_perplexity_{language}"] = result["perplexity"]
        row[f"{split}_unknown_{language}"] = result["unknown"]
    row |= {"layers": record["shape"].get("layers"), "epochs": schedule.get("epochs")}
    origin = record.get("huggingface", {})
    return row | {key: origin[key] for key in ("commit", "start_token") if key in origin}


def _corpora(records: list[tuple[ModelEntry, dict[str, Any]]]) -> pd.DataFrame:
    """A corpus with `resample` has rows for each seed, since the samples differ in size."""
    draws: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for entry, record in records:
        if "corpus" in record:
            draws[entry.corpus][record["corpus"]["settings"].get("draw", 1)] = record
    rows = []
    for name, each in draws.items():
        for draw, record in each.items():
            rows += _languages({"corpus": name} | ({"seed": draw} if len(each) > 1 else {}), record)
    return pd.DataFrame(rows)


def _languages(names: dict[str, Any], record: dict[str, Any]) -> list[dict[str, Any]]:
    languages = record["corpus"]["languages"]
    table = pd.DataFrame([{**names, "language": k, **v} for k, v in languages.items()])
    shares = {
        f"share_of_{unit}": table[unit] / table[unit].sum() for unit in ("sentences", "tokens")
    }
    return table.assign(**shares, vocabulary=record["vocabulary_size"]).to_dict("records")
