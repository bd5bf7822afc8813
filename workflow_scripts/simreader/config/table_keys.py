"""The keys of a table of people's trials, which several kinds of experiment share."""

from dataclasses import replace

from simreader.config.fields import Listed, doc
from simreader.config.schema import Table
from simreader.core.specs import Arrangement


class TimesTable(Table):
    """People's reading times are read from a table with these settings."""

    wide: Listed[str] | None = doc(
        None,
        "If each trial is one row, its times are in these columns, in order. You can also give a "
        "pattern such as `RT#`, in which `#` stands for a number.",
    )

    def arrangement(self) -> Arrangement:
        """Return the steps that rearrange any table, and the columns of a wide one's times."""
        return replace(super().arrangement(), wide=tuple(self.wide or ()))
