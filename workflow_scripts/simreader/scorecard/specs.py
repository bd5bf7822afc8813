"""What the scorecard's job is told."""

from simreader.core.specs import PlainlyNamedSpec, TableSpec


class Scorecard(PlainlyNamedSpec):
    step, task = "scorecard", "simreader.scorecard.table:write_scorecard"

    claims: tuple[TableSpec, ...]
    evidence: tuple[str, ...]  # all the tables that a claim can name
    is_generated: bool
