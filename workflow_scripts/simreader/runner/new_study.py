"""Start a new study from the template, which is what `simreader init` does."""

from pathlib import Path

from simreader.core import keeping
from simreader.corpora.registry import RESOURCES


def copy_template(folder: Path) -> list[Path]:
    """Copy the template's files into a folder that has none of them, and return the copies."""
    sources = sorted((RESOURCES / "template").iterdir())
    copies = [folder / source.name for source in sources]
    keeping.require_new(copies)
    folder.mkdir(parents=True, exist_ok=True)
    for source, copy in zip(sources, copies, strict=True):
        copy.write_bytes(source.read_bytes())
    return copies
