"""The open texts that stand in for a learner's textbooks, each as articles of paragraphs."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from simreader.core.files import is_clutter


def onestop_articles(path: Path) -> Iterator[list[str]]:
    """An article's three rewrites count as one, or a split would leak them into each other."""
    articles: dict[str, list[str]] = defaultdict(list)
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".txt") and not is_clutter(Path(name)):
                lines = archive.read(name).decode("utf-8-sig").splitlines()
                title = Path(name).stem.rpartition("-")[0]
                articles[title] += [line for line in lines if line.strip() != "Intermediate"]
    yield from articles.values()


def dream_dialogues(path: Path) -> Iterator[list[str]]:
    for turns, _questions, _name in json.loads(path.read_bytes()):
        yield [re.sub(r"^[^:,!?]{1,25}:(?!\d)", "", turn) for turn in turns]  # without the speaker


def clear_excerpts(path: Path) -> Iterator[list[str]]:
    import openpyxl

    with path.open("rb") as file:
        rows = openpyxl.load_workbook(file, read_only=True)["Data"].iter_rows(values_only=True)
        column = next(rows).index("Excerpt")
        for row in rows:
            yield (row[column] or "").splitlines()


READERS = {"onestop": onestop_articles, "dream": dream_dialogues, "clear": clear_excerpts}
