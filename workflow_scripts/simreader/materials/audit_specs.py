"""What the stimulus audit is told. Planning loads this, so it imports no pandas."""

from simreader.core import Frozen
from simreader.core.specs import PlainlyNamedSpec, TableSpec


class AuditedCorpus(Frozen):
    name: str
    model: str  # one that was trained on it
    texts: tuple[tuple[str, str], ...]  # each one's name in the study, and its language


class AuditedItems(Frozen):
    language: str
    name: str  # of the file, which findings show
    sheet: TableSpec
    corpora: tuple[AuditedCorpus, ...]


class Audit(PlainlyNamedSpec):
    step, task = "audit", "simreader.materials.audit:write_audit"
    tables = ("audit", "counts")

    sets: tuple[AuditedItems, ...]
    conditions: tuple[str, ...]
    filler: str | None  # the condition of sentences that are not audited
