"""The checksums of large files are cached in results/, unless a command must not write there."""

from pathlib import Path

from simreader.core import RESULTS, sha256
from simreader.core.files import checksum, read_only_checksum_cache


def test_nothing_is_cached_while_the_cache_is_read_only():
    RESULTS.mkdir()
    large_file = Path("weights")
    large_file.write_bytes(bytes(2**20))

    with read_only_checksum_cache():
        assert checksum(large_file) == sha256(large_file)
    assert not list(RESULTS.iterdir())

    checksum(large_file)
    (cached,) = RESULTS.glob(".checksums/*")
    assert cached.read_text() == sha256(large_file)
