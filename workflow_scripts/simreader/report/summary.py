"""The job that describes a study's models and corpora in three tables."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core.model_specs import ModelEntry
from simreader.core.tables import read_table, write_table
from simreader.corpora.vocabulary import UNTRAINED_UNK, Vocabulary
from simreader.models.record import CorpusRecord, ModelRecord, describe_entry
from simreader.report.specs import Summary

log = logging.getLogger(__name__)

type _Row = dict[str, Any]
type _Model = tuple[ModelEntry, ModelRecord]


def summarise(spec: Summary) -> None:
    """Write the tables of the models, of their corpora and of their training curves."""
    models = [(entry, ModelRecord.load(Path(entry.folder))) for entry in spec.models]
    models_table = pd.DataFrame([_model_row(entry, record) for entry, record in models])
    write_table(spec.table(), models_table, spec.notes)
    _warn_of_untrained_unknown_word(models_table)
    write_table(spec.table("corpora"), _corpora_table(models), spec.notes)
    write_table(spec.table("curves"), _curves_table(models), spec.notes)


def _model_row(entry: ModelEntry, record: ModelRecord) -> _Row:
    schedule = record.schedule
    row = describe_entry(entry)
    row["status"] = record.status
    row["learning_rate"] = schedule.learning_rate if schedule else None
    row["best_epoch"] = record.best_epoch
    row |= _kept_epoch(record)
    row["valid_perplexity"] = record.valid_perplexity
    row["train_unknown"] = None
    if record.corpus:
        row["train_unknown"] = Vocabulary.load(Path(entry.folder)).share_unknown
    for evaluation in record.evaluation:
        row[f"{evaluation.part}_perplexity_{evaluation.language}"] = evaluation.perplexity
        row[f"{evaluation.part}_unknown_{evaluation.language}"] = evaluation.unknown
    row["layers"] = record.layers
    row["epochs"] = schedule.epochs if schedule else None
    if record.huggingface:
        row["commit"] = record.huggingface.commit
        if record.huggingface.window is not None:
            row["window"] = record.huggingface.window
        if record.huggingface.start_token is not None:
            row["start_token"] = record.huggingface.start_token
    return row


def _kept_epoch(record: ModelRecord) -> dict[str, int]:
    """Return the column `kept_epoch`, which only a model that keeps its last weights has."""
    if record.schedule and record.schedule.keep == "last":
        return {"kept_epoch": record.schedule.epochs}
    return {}


def _warn_of_untrained_unknown_word(models: pd.DataFrame) -> None:
    """Repeat the warning that a corpus gave when it was made, since stored models outlive it."""
    # A toy grammar has no unknown word in its validation part either, and needs no warning.
    meets_unknown = models.filter(like="valid_unknown_").gt(0).any(axis=1)
    for corpus in models.loc[meets_unknown & models["train_unknown"].eq(0), "corpus"].unique():
        log.warning("The corpus '%s' %s", corpus, UNTRAINED_UNK)


def _corpora_table(models: Iterable[_Model]) -> pd.DataFrame:
    """Return a row for each corpus and language, and for each seed if seeds' samples differ."""
    samples: dict[str, dict[int, pd.DataFrame]] = defaultdict(dict)
    for entry, record in models:
        if record.corpus:
            sample = _language_sizes(record.corpus).assign(vocabulary=record.vocabulary_size)
            samples[entry.corpus][record.corpus.draw] = sample
    rows = []
    for corpus, samples_by_seed in samples.items():
        for seed, sample in samples_by_seed.items():
            names: _Row = {"corpus": corpus}
            if len(samples_by_seed) > 1:
                names["seed"] = seed
            rows += [names | sizes for sizes in sample.to_dict("records")]
    return pd.DataFrame(rows)


def _language_sizes(corpus: CorpusRecord) -> pd.DataFrame:
    table = pd.DataFrame(
        {"language": language, "sentences": size.sentences, "tokens": size.tokens}
        for language, size in corpus.languages.items()
    )
    for unit in ("sentences", "tokens"):
        table[f"share_of_{unit}"] = table[unit] / table[unit].sum()
    return table


def _curves_table(models: Iterable[_Model]) -> pd.DataFrame:
    rows = []
    for entry, record in models:
        for epoch in _curve(entry, record):
            rows.append(describe_entry(entry) | epoch | _kept_epoch(record))
    if not rows:
        return pd.DataFrame(columns=["model", "epoch", "valid_perplexity"])
    return pd.DataFrame(rows)


def _curve(entry: ModelEntry, record: ModelRecord) -> list[_Row]:
    """Return a row for each epoch. A model from elsewhere, or one that diverged, may have none."""
    if record.curve is not None:
        return record.curve if entry.size else []
    path = Path(entry.folder, "curve.tsv")
    if not path.exists():
        return []
    # Without times, two runs of a study give the same tables.
    return read_table(path).drop(columns="seconds").to_dict("records")
