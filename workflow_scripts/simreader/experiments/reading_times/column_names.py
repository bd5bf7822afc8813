"""The names of the columns that the steps of a reading-time experiment share."""

from collections.abc import Container

from simreader.scoring.measures import MEASURES
from simreader.stats.formula import LaggedTerm

PASSAGE_KEY = ["item", "condition"]  # identifies a passage, which is one version of an item
SCORE_KEY = ["sentence", "position"]  # identifies a word in a model's scores

TEXT_WORD = "text_word"  # numbers the text's words or regions, for their random intercepts
SKIPPED = "skipped_at_first"  # marks a first-pass measure of a word that had no first pass


def unit_key(columns: Container[str]) -> list[str]:
    """Return the columns that identify a word or region in a table of reading times."""
    return ["sentence", "zone" if "zone" in columns else "region"]


def adaptive_name(measure: str) -> str:
    """Return the column that holds a measure as it was while the model adapted."""
    return "adaptive" if measure == "surprisal" else f"adaptive_{measure}"


ADAPTIVE_MEASURES = tuple(adaptive_name(measure) for measure in MEASURES)


def is_adaptive(column: str) -> bool:
    """Say whether a column holds an adaptive measure, of the word itself or of an earlier one."""
    return LaggedTerm.from_column(column).predictor in ADAPTIVE_MEASURES
