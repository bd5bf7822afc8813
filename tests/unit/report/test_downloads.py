"""What the page embeds stays within its room."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from simreader.figures.tidy import rasterise_clouds
from simreader.report.downloads import downloads_within


@pytest.fixture
def files():
    """Write tables of 1, 100 and 600 kB, which compress to about half."""
    random = np.random.default_rng(0)
    paths = [Path(f"{size}.tsv") for size in (1, 100, 600)]
    for path in paths:
        path.write_text(random.bytes(500 * int(path.stem)).hex())
    return paths


@pytest.mark.parametrize(
    ("room", "names"),
    [
        (5_000_000, ["1.tsv", "100.tsv", "600.tsv.gz"]),
        (560_000, ["1.tsv", "100.tsv.gz", "600.tsv.gz"]),
        (200_000, ["1.tsv", "100.tsv"]),
        (-1, []),
    ],
)
def test_the_largest_files_are_compressed_and_then_left_out(files, room, names):
    downloads = downloads_within(room, files)
    assert [download.name for download in downloads.values()] == names
    assert sum(len(download.url) for download in downloads.values()) <= max(room, 0)
    for path, download in downloads.items():
        content = gzip.decompress(download.content) if download.is_compressed else download.content
        assert content == path.read_bytes()


@pytest.mark.parametrize(("count", "has_pixels"), [(100, False), (20_000, True)])
def test_only_a_cloud_of_points_becomes_pixels(count, has_pixels):
    canvas = Figure(figsize=(2, 2))
    canvas.subplots().scatter(*np.random.default_rng(0).normal(size=(2, count)), s=1)
    rasterise_clouds(canvas)
    canvas.savefig("cloud.svg")
    assert ("<image" in Path("cloud.svg").read_text()) == has_pixels
    assert Path("cloud.svg").stat().st_size < 300_000
