"""The job that turns an exported archive into a model's folder."""

from pathlib import Path

from simreader.core.model_archive import unpack
from simreader.core.model_specs import ArchivedModelSpec


def unpack_model(spec: ArchivedModelSpec) -> None:
    """Unpack the model's files. Its record comes last, and says that the folder is whole."""
    unpack(Path(spec.archive.path), spec.folder, names=tuple(member.name for member in spec.files))
