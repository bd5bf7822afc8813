"""What the stimulus audit is told. Planning loads this, so it imports no pandas."""

from simreader.core import Frozen
from simreader.core.specs import PlainlyNamedSpec, TableSpec


class AuditedCorpus(Frozen):
    """Items are checked against the vocabulary and the word counts of this corpus.

    Attributes:
        name: The study's name for it.
        model: The folder of a model that was trained on it, which holds its vocabulary.
        texts: Each of its texts, as the study's name for it and its language.
    """

    name: str
    model: str
    texts: tuple[tuple[str, str], ...]


class AuditedItems(Frozen):
    """One table of items is audited for all the corpora whose models read it.

    Attributes:
        language: The items' language, or "" if the study does not say.
        name: The name of the file, which the findings show.
        sheet: The table.
        corpora: Those corpora.
    """

    language: str
    name: str
    sheet: TableSpec
    corpora: tuple[AuditedCorpus, ...]


class Audit(PlainlyNamedSpec):
    """A job with such a spec audits all of one experiment's items.

    Attributes:
        sets: Its tables of items.
        conditions: The conditions that every item should have, which are compared in pairs.
            If there are none, they are those in which some item has several versions.
        filler: The condition of any sentences that are not audited.
    """

    step = "audit"
    task = "simreader.materials.audit:write_audit"
    tables = ("audit", "counts")

    sets: tuple[AuditedItems, ...]
    conditions: tuple[str, ...]
    filler: str | None
