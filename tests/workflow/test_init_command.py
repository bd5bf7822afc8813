"""`simreader init` in a folder that already has files."""

from pathlib import Path

from support.helpers import simreader


def test_init_overwrites_nothing():
    Path("items.csv").write_text("mine")
    assert "items.csv exists already" in simreader("init", ".", check=False).stdout
    assert [path.name for path in Path().iterdir()] == ["items.csv"]
