"""The job that gathers the models' answers to test suites."""

from simreader.experiments.design import (
    caveats,
    drop_unknown,
    model_table,
    read_scores,
    write_dropped,
)
from simreader.study.experiment_specs import MODEL_COLUMNS, SuiteEffects
from simreader.tables import write_table

SUITE_COLUMNS = (*MODEL_COLUMNS, "suite", "item", "correct", "unknown_words")


def gather_suites(spec: SuiteEffects) -> None:
    scores = read_scores(spec.scores)
    scores["item"] = scores["suite"].astype(str) + "-" + scores["item"].astype(str)
    scores, dropped = (scores, []) if spec.keep_unknown else drop_unknown(scores)
    write_table(spec.table("effects"), model_table(spec).merge(scores, on="model"), caveats(spec))
    write_dropped(spec, dropped)
