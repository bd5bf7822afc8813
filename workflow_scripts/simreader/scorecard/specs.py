"""The spec of the job that writes a study's scorecard."""

from simreader.core.specs import PlainlyNamedSpec, TableSpec


class Scorecard(PlainlyNamedSpec):
    """The scorecard's job judges the claims in some files by the study's tables."""

    step = "scorecard"
    task = "simreader.scorecard.table:write_scorecard"

    claims: tuple[TableSpec, ...]
    evidence: tuple[str, ...]  # all the tables that a claim can name
    is_generated: bool  # whether any data are generated, in which case no claim gets a verdict
