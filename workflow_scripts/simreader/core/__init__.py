"""What every stage shares: errors, whole files, hashes, tables and the jobs' specs."""

from simreader.core.errors import SimreaderError, suggestion
from simreader.core.files import RESULTS, read_json, read_text, sha256, write_bytes, write_json
from simreader.core.frozen import Frozen

__all__ = [
    "RESULTS", "Frozen", "SimreaderError", "read_json", "read_text", "sha256", "suggestion",
    "write_bytes", "write_json",
]  # fmt: skip
