"""What every other package shares: errors, whole-file writes, hashes, tables and jobs' specs."""

from simreader.core.checksums import sha256
from simreader.core.errors import SimreaderError, suggestion
from simreader.core.files import RESULTS, read_json, read_text, write_bytes, write_json
from simreader.core.frozen import Frozen

__all__ = [
    "RESULTS",
    "Frozen",
    "SimreaderError",
    "read_json",
    "read_text",
    "sha256",
    "suggestion",
    "write_bytes",
    "write_json",
]
