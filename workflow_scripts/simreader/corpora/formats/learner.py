"""Reads the open texts that stand in for a learner's textbooks."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from simreader.core.files import is_clutter
from simreader.corpora.formats.passages import Passage, article_passages

_SPEAKER = re.compile(r"^[^:,!?]{1,25}:(?!\d)")


def read_onestop(path: Path) -> Iterator[Passage]:
    """Yield OneStopEnglish's articles.

    An article's three rewrites count as one, or a split would leak them into each other.
    """
    articles: dict[str, list[str]] = defaultdict(list)
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".txt") and not is_clutter(Path(name)):
                lines = archive.read(name).decode("utf-8-sig").splitlines()
                title, _, _level = Path(name).stem.rpartition("-")
                articles[title] += [line for line in lines if line.strip() != "Intermediate"]
    return article_passages(articles.values())


def read_dream(path: Path) -> Iterator[Passage]:
    """Yield each dialogue of DREAM as an article, without the speakers' labels."""
    dialogues = []
    for turns, _questions, _name in json.loads(path.read_bytes()):
        dialogues.append([_SPEAKER.sub("", turn) for turn in turns])
    return article_passages(dialogues)


def read_clear(path: Path) -> Iterator[Passage]:
    """Yield each excerpt in the workbook of the CLEAR corpus as an article."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    header, *rows = workbook.get_sheet_by_name("Data").to_python()
    column = header.index("Excerpt")
    return article_passages(str(row[column]).splitlines() for row in rows)
