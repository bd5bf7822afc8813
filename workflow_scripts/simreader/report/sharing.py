"""Makes the copy of a study's tables that the report is written from, which names no reader.

A lab's file holds ids, hashes and e-mail addresses, and the report is made to be sent on. So the
page reads only this copy, and embeds only the columns that the R scripts need.
"""

import gzip
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_table, write_table
from simreader.corpora.registry import registry
from simreader.report.disguise import Disguise, without_groupings
from simreader.report.specs import Chapter
from simreader.stats.formula import Formula
from simreader.stats.readers import identifying_columns
from simreader.stats.script import columns_needed
from simreader.stats.specs import FitSpec

_MOST_BYTES = 5_000_000  # of one table's data on the page
_MOST_CELLS = 5_000_000  # beyond which no table compresses to that
_COMPRESSED_FROM = 500_000  # bytes
_NOTES_COLUMN = "data"  # says where a table's rows come from
_KEYS_OF_PATHS = ("path", "folder", "weights", "archive", "huggingface", "suites")


class SharedData(Frozen):
    """Shared data are the rows that some fits were made on, as the page holds them."""

    name: str  # of the study's whole table
    rows: int
    columns: list[str]
    relabelled: list[str]  # those of the columns that have neutral labels
    file: Path | None  # None if it is too large for the page


class SharedChapter(Frozen):
    """A shared chapter is one whose files and settings name no reader."""

    chapter: Chapter  # with its tables in the copy, and without the withheld figures
    settings: dict[str, Any]  # the experiment's
    data: dict[Path, SharedData]  # by the copy of a fit's table
    withheld: list[Path]  # figures that name readers


def link_tables(tables: Path, copy: Path) -> None:
    """Start the copy with a link to each table. `write_table` replaces only the link."""
    for path in tables.glob("*.tsv"):
        (copy / path.name).symlink_to(path.resolve())


def share_chapter(chapter: Chapter, settings: dict[str, Any], copy: Path) -> SharedChapter:
    """Put a chapter's tables, scripts and data into the folder `copy`, without readers' names.

    `copy` already has a link to each of the study's tables. The data go into `copy / "data"`.
    """
    disguise = Disguise()
    data_by_path = {}
    for path in dict.fromkeys(fit.data for fit in chapter.fits):
        fits = [fit for fit in chapter.fits if fit.data == path]
        data_by_path[path] = _copy_data(Path(path), fits, disguise, copy)
    # The settings come before the tables, since they can name readers who are not in the data.
    settings = _without_file_names(disguise.in_settings(settings))
    for fit in chapter.fits:
        _copy_script(fit, disguise, copy)
    withheld = []
    if disguise.columns:
        _copy_tables(chapter, disguise, copy)
        withheld = [path for path in chapter.figures if _names_readers(Path(path), disguise)]

    tables = [replace(table, path=str(copy / Path(table.path).name)) for table in chapter.tables]
    figures = [path for path in chapter.figures if path not in withheld]
    return SharedChapter(
        chapter=replace(chapter, tables=tuple(tables), figures=tuple(figures)),
        settings=settings,
        data={copy / fit.table().name: data_by_path[fit.data] for fit in chapter.fits},
        withheld=[Path(path) for path in withheld],
    )


def without_folders(settings: Any, key: str = "") -> Any:
    """Cut each absolute path in a study's settings to its last name, since it holds a user's."""
    if isinstance(settings, dict):
        return {name: without_folders(nested, name) for name, nested in settings.items()}
    if isinstance(settings, list):
        return [without_folders(element, key) for element in settings]
    if key in _KEYS_OF_PATHS and isinstance(settings, str) and Path(settings).is_absolute():
        return Path(settings).name
    return settings


def _fitted_formulas(fit: FitSpec) -> list[str]:
    return list(read_table(fit.table_of_single_fits)["formula"].dropna().unique())


def _copy_data(path: Path, fits: list[FitSpec], disguise: Disguise, copy: Path) -> SharedData:
    """Write the columns that these fits use, and tell `disguise` which of them name readers."""
    needed: set[str] = set()
    formulas = []
    for fit in fits:
        fitted = _fitted_formulas(fit)
        needed.update(columns_needed(fit, fitted))
        formulas += fitted
    table = read_table(path, labels=fits[0].labels, columns={*needed, "reader", _NOTES_COLUMN})

    candidates = table.columns.drop(_NOTES_COLUMN, errors="ignore")
    columns_of_names = [
        column
        for column in identifying_columns(table, candidates)
        if not _is_quantity(table[column], formulas)
    ]
    for column in columns_of_names:
        disguise.add(table[column])
        table[column] = disguise.in_column(column, table[column])

    columns = [column for column in table if column in needed]
    file = _write_for_page(table.filter([*columns, _NOTES_COLUMN]), copy / "data" / path.name)
    return SharedData(
        name=path.name,
        rows=len(table),
        columns=columns,
        relabelled=[column for column in columns_of_names if column in needed],
        file=file,
    )


def _is_quantity(column: pd.Series, formulas: Iterable[str]) -> bool:
    """Say whether a fit calculates with these numbers, as with an age that no two readers share."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    name = str(column.name)
    return not all(Formula(without_groupings(text)).has_only_as_factor(name) for text in formulas)


def _write_for_page(table: pd.DataFrame, path: Path) -> Path | None:
    """Write a table, compressed if it is large. Return None if it would swell the page even so."""
    if table.size > _MOST_CELLS:
        return None
    write_table(path, table)
    if path.stat().st_size < _COMPRESSED_FROM:
        return path
    compressed = path.with_name(f"{path.name}.gz")
    compressed.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    return compressed if compressed.stat().st_size <= _MOST_BYTES else None


def _copy_script(fit: FitSpec, disguise: Disguise, copy: Path) -> None:
    script = fit.script.read_text("utf-8")
    for formula in _fitted_formulas(fit):
        script = script.replace(formula, disguise.in_text(formula))
    (copy / fit.script.name).write_text(script, "utf-8")


def _copy_tables(chapter: Chapter, disguise: Disguise, copy: Path) -> None:
    paths = {Path(table.path) for table in chapter.tables}
    paths.update(fit.table_of_single_fits for fit in chapter.fits)
    for path in sorted(paths):
        write_table(copy / path.name, disguise.in_table(read_table(path, as_text=True)))


def _names_readers(figure: Path, disguise: Disguise) -> bool:
    """Say whether a figure shows names, going by the table of what it draws."""
    drawn = read_table(figure.with_suffix(".tsv"), as_text=True)
    return disguise.in_table(drawn).to_csv() != drawn.to_csv()


def _without_file_names(experiment: dict[str, Any]) -> dict[str, Any]:
    """Describe a lab's own files of times instead, since they are often named after a reader."""
    experiment = dict(experiment)
    if experiment.get("type") == "reading_times":
        text = experiment["text"]
        times = experiment["times"]
        experiment["times"] = _with_path_hidden(times, "the study's own times")
        if text and text["path"] == times["path"]:
            experiment["text"] = _with_path_hidden(text, "the text of the study's own times")
    if experiment.get("type") == "contrast" and experiment["people"]:
        experiment["people"] = [
            _with_path_hidden(people, f"“{people['label']}”") for people in experiment["people"]
        ]
    return experiment


def _with_path_hidden(table: dict[str, Any], description: str) -> dict[str, Any]:
    is_published = table["path"] in registry()
    return table if is_published else table | {"path": description}
