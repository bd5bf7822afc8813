"""How a kind of experiment describes its tables to the report."""

from enum import StrEnum

from simreader.core import Frozen
from simreader.experiments.base.specs import COMPETENCE


class TableRole(StrEnum):
    """What the report does with a table."""

    RESULT = "result"  # it is shown
    DATA = "data"  # it has a row for each observation, which is for R and not for reading
    WORDS = "words"  # such data, from which the view of the items is made
    DROPPED = "dropped"  # it is shown last, and the findings warn of what it lists
    AUDIT = "audit"  # the same, for the stimulus audit
    MODELS = "models"  # the study's table of its models
    SCORECARD = "scorecard"


class TableInfo(Frozen):
    """A table's title, and its place in the report."""

    title: str = ""
    role: TableRole = TableRole.RESULT
    is_main: bool = False  # it comes first, and is open when the page loads
    is_in_findings: bool = False  # they already say what went wrong in its fits
    scope: str = ""  # what its rows were left out of, if not the whole experiment

    @property
    def is_shown(self) -> bool:
        """Say whether the page has the table itself."""
        return self.role not in (TableRole.DATA, TableRole.WORDS)


DATA_TABLE = TableInfo(role=TableRole.DATA)

# The tables that any kind can have, by what follows the experiment's name or else the job's
COMMON_TABLES = {
    "effects": DATA_TABLE,
    "words": TableInfo(role=TableRole.WORDS),
    "dropped": TableInfo(title="Left out", role=TableRole.DROPPED),
    COMPETENCE: TableInfo(
        title="Perplexity on held-out text, beside n-gram models of the same corpus"
    ),
    "rates": TableInfo(title="Perplexity at each rate of adaptation"),
    "audit": TableInfo(title="Stimulus audit", role=TableRole.AUDIT),
    "counts": DATA_TABLE,
    "fit": TableInfo(title="Main fit", is_main=True, is_in_findings=True),
    "fit.means": TableInfo(title="Means under the main fit", is_in_findings=True),
    "by-model": DATA_TABLE,
    "residuals": DATA_TABLE,
}
