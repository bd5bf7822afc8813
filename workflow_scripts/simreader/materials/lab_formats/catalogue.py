"""The table of programs whose results can be read. The package's docstring says how to add one."""

from collections.abc import Callable
from pathlib import Path

from simreader.core import Frozen
from simreader.materials.lab_formats import ibex, linger


class LabFormat(Frozen):
    """How to recognise one program's results by their text, and how to read them."""

    matches: Callable[[str], bool]
    read: Callable[[Path, str], dict[int, dict[str, str]]]  # a record by the number of its line


# Where two rows match a file, the first wins.
LAB_FORMATS = {
    "ibex": LabFormat(matches=ibex.is_ibex, read=ibex.read_ibex),
    "linger": LabFormat(matches=linger.is_linger, read=linger.read_linger),
}
