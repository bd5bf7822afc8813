"""How a kind of experiment describes its tables to the report."""

from enum import StrEnum

from simreader.core import Frozen
from simreader.experiments.base.specs import COMPETENCE


class TableRole(StrEnum):
    """A table's role says what the report does with it."""

    RESULT = "result"  # it is shown
    ESTIMATES = "estimates"  # the findings and the sentences for a paper are made from it
    DATA = "data"  # it has a row for each observation, which is for R and not for reading
    WORDS = "words"  # such data, from which the view of the items is made
    DROPPED = "dropped"  # it is shown last, and the findings warn of what it lists
    AUDIT = "audit"  # the same, for the stimulus audit
    MODELS = "models"  # the study's table of its models
    SCORECARD = "scorecard"


class TableInfo(Frozen):
    """These settings tell the report what to call a table, and where to put it.

    Attributes:
        title: The table's heading.
        about: Sentences that stand under it, and explain its columns.
        role: What the report does with it.
        is_main: Whether it comes first, and is open when the page loads.
        is_in_findings: Whether the findings already say what went wrong in its fits.
        scope: For a table of omissions, what they were left out of, if not the whole experiment.
    """

    title: str = ""
    role: TableRole = TableRole.RESULT
    is_main: bool = False
    is_in_findings: bool = False
    scope: str = ""
    about: str = ""

    @property
    def is_shown(self) -> bool:
        """Say whether the page has the table itself."""
        return self.role not in (TableRole.DATA, TableRole.WORDS)


DATA_TABLE = TableInfo(role=TableRole.DATA)

# Any kind can have these tables. A key is what follows the experiment's name in the table's file
# name, or else what follows the job's name.
COMMON_TABLES = {
    "effects": DATA_TABLE,
    "words": TableInfo(role=TableRole.WORDS),
    "dropped": TableInfo(title="Left out", role=TableRole.DROPPED),
    COMPETENCE: TableInfo(
        title="Perplexity on held-out text, beside n-gram models of the same corpus",
        about="A network has learned the language if its perplexity is below the bigram's.",
    ),
    "rates": TableInfo(title="Perplexity at each rate of adaptation"),
    "audit": TableInfo(title="Stimulus audit", role=TableRole.AUDIT),
    "counts": DATA_TABLE,
    "estimates": TableInfo(
        title="Estimates", role=TableRole.ESTIMATES, is_main=True, is_in_findings=True
    ),
    "fit": TableInfo(title="Coefficients of the main fit", is_in_findings=True),
    "by-model": DATA_TABLE,
    "residuals": DATA_TABLE,
}
