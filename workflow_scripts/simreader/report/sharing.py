"""Makes the copy of a study's tables that the report is written from, which names no reader.

A lab's file holds ids, hashes and e-mail addresses, and the report is made to be sent on. So the
page reads only this copy, and embeds only the columns that the R scripts need.
"""

import gzip
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_table, write_table
from simreader.corpora.registry import registry
from simreader.report.disguise import Disguise
from simreader.report.specs import Chapter
from simreader.stats.formula import Formula
from simreader.stats.readers import identifying_columns
from simreader.stats.script import columns_needed
from simreader.stats.specs import FitSpec

_MOST_BYTES = 5_000_000  # of one table's data on the page
_MOST_CELLS = 5_000_000  # beyond which no table packs into that
_PACKED_FROM = 500_000  # bytes
_PATH_KEYS = ("path", "folder", "weights", "archive", "huggingface", "suites")


class SharedData(Frozen):
    """The rows of an experiment's fits, as the page holds them."""

    name: str  # of the whole table
    rows: int
    columns: list[str]
    relabelled: list[str]  # those of the columns that have neutral labels
    file: Path | None  # None if it is too large for the page


class SharedChapter(Frozen):
    chapter: Chapter  # with its tables in the copy
    settings: dict[str, Any]  # the experiment's
    data: dict[Path, SharedData]  # by the copy of a fit's table
    withheld: list[Path]  # figures that name readers


def share(chapter: Chapter, settings: dict[str, Any], copy: Path) -> SharedChapter:
    """Put a chapter's tables, scripts and data into the folder `copy`, without readers' names.

    `copy` already has a link to each of the study's tables. The data go into `copy / "data"`.
    """
    disguise = Disguise()
    data = {
        path: _shared_data(Path(path), [f for f in chapter.fits if f.data == path], disguise, copy)
        for path in dict.fromkeys(fit.data for fit in chapter.fits)
    }
    # The settings come first, since they can name readers who are in no table.
    settings = _without_file_names(disguise.settings(settings))
    for fit in chapter.fits:
        script = fit.script.read_text("utf-8")
        for formula in _formulas(fit):
            script = script.replace(formula, disguise.sentence(formula))
        (copy / fit.script.name).write_text(script, "utf-8")
    withheld = []
    if disguise.columns:
        tables = {Path(table.path) for table in chapter.tables}
        tables.update(fit.table_of_single_fits for fit in chapter.fits)
        for path in sorted(tables):
            write_table(copy / path.name, disguise.table(read_table(path, as_text=True)))
        withheld = [path for path in map(Path, chapter.figures) if _names_readers(path, disguise)]
    copied = replace(
        chapter,
        tables=tuple(
            replace(table, path=str(copy / Path(table.path).name)) for table in chapter.tables
        ),
        figures=tuple(path for path in chapter.figures if Path(path) not in withheld),
    )
    by_table = {copy / fit.table().name: data[fit.data] for fit in chapter.fits}
    return SharedChapter(chapter=copied, settings=settings, data=by_table, withheld=withheld)


def link_tables(tables: Path, copy: Path) -> None:
    """Start the copy with a link to each table. `write_table` replaces only the link."""
    for path in tables.glob("*.tsv"):
        (copy / path.name).symlink_to(path.resolve())


def without_folders(settings: Any, key: str = "") -> Any:
    """Cut each absolute path in a study's settings to its last name, since it holds a user's."""
    if isinstance(settings, dict):
        return {name: without_folders(value, name) for name, value in settings.items()}
    if isinstance(settings, list):
        return [without_folders(value, key) for value in settings]
    if key in _PATH_KEYS and isinstance(settings, str) and Path(settings).is_absolute():
        return Path(settings).name
    return settings


def _formulas(fit: FitSpec) -> list[str]:
    return list(read_table(fit.table_of_single_fits)["formula"].dropna().unique())


def _shared_data(path: Path, fits: list[FitSpec], disguise: Disguise, copy: Path) -> SharedData:
    """Write the columns that these fits use, and tell `disguise` which of them name readers."""
    needed = {column for fit in fits for column in columns_needed(fit, _formulas(fit))}
    formulas = [formula for fit in fits for formula in _formulas(fit)]
    # `data` has the notes on where the rows come from.
    table = read_table(path, labels=fits[0].labels, columns={*needed, "reader", "data"})
    naming = [
        column
        for column in identifying_columns(table, table.columns.drop("data", errors="ignore"))
        if not _is_quantity(table[column], formulas)
    ]
    for column in naming:
        disguise.add(table[column])
        table[column] = disguise.values(column, table[column])
    columns = [column for column in table if column in needed]
    return SharedData(
        name=path.name,
        rows=len(table),
        columns=columns,
        relabelled=[column for column in naming if column in needed],
        file=_packed(table.filter([*columns, "data"]), copy / "data" / path.name),
    )


def _is_quantity(column: pd.Series, formulas: Iterable[str]) -> bool:
    """Whether a fit calculates with these numbers, as with an age that no two readers share."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    terms = (re.sub(r"\|[^()]*\)", ")", formula) for formula in formulas)
    return not all(Formula(text).has_only_as_factor(str(column.name)) for text in terms)


def _packed(table: pd.DataFrame, path: Path) -> Path | None:
    """Write a table, packed if it is large. Return None if it would swell the page even so."""
    if table.size > _MOST_CELLS:
        return None
    write_table(path, table)
    if path.stat().st_size < _PACKED_FROM:
        return path
    packed = path.with_name(f"{path.name}.gz")
    packed.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    return packed if packed.stat().st_size <= _MOST_BYTES else None


def _names_readers(figure: Path, disguise: Disguise) -> bool:
    """Whether a figure shows names, going by the table of what it draws."""
    drawn = read_table(figure.with_suffix(".tsv"), as_text=True)
    return disguise.table(drawn).to_csv() != drawn.to_csv()


def _without_file_names(experiment: dict[str, Any]) -> dict[str, Any]:
    """Describe a lab's own files of times instead, since they are often named after a reader."""

    def described(table: dict[str, Any], description: str) -> dict[str, Any]:
        return table if table["path"] in registry() else table | {"path": description}

    experiment = dict(experiment)
    if experiment.get("type") == "reading_times":
        text, times = experiment["text"], experiment["times"]
        experiment["times"] = described(times, "the study's own times")
        if text and text["path"] == times["path"]:
            experiment["text"] = described(text, "the text of the study's own times")
    if experiment.get("type") == "contrast" and experiment["people"]:
        experiment["people"] = [described(t, f"“{t['label']}”") for t in experiment["people"]]
    return experiment
