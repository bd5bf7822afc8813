"""The job that gathers the models' answers to test suites."""

from simreader.experiments import MODEL_COLUMNS, Levels, TableSpec
from simreader.experiments.effect_tables import drop_unknown, model_rows, read_scores, write_effects
from simreader.materials.published import is_at_hand

from .plan import SuiteEffects
from .suite_files import read_suites

SUITE_COLUMNS = (*MODEL_COLUMNS, "suite", "item", "correct", "unknown_words")


def gather(spec: SuiteEffects) -> None:
    scores = read_scores(spec.scores)
    scores["item"] = scores["suite"].astype(str) + "-" + scores["item"].astype(str)
    scores, dropped = drop_unknown(scores, spec.keep_unknown)
    write_effects(spec, {"effects": model_rows(spec).merge(scores, on="model")}, dropped)


def columns(spec: SuiteEffects) -> Levels:
    read_suites([file for file in spec.suites if is_at_hand(TableSpec(file))], None)
    return dict.fromkeys(SUITE_COLUMNS)
