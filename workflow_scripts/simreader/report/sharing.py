"""Makes the copy of a study's tables that the report is written from, which names no reader.

A lab's file holds ids, hashes and e-mail addresses, and the report is made to be sent on. So the
page reads only this copy, and embeds only the columns that the R scripts need.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen, read_json
from simreader.core.tables import read_table, write_table
from simreader.corpora.registry import registry
from simreader.experiments.base.tables import TableRole
from simreader.report.disguise import Disguise, without_groupings
from simreader.report.specs import Chapter
from simreader.stats.formula import Formula
from simreader.stats.readers import identifying_columns
from simreader.stats.script import columns_needed
from simreader.stats.specs import FitSpec

_MOST_CELLS = 5_000_000  # beyond which no table compresses to the size of a page
_NOTES_COLUMN = "data"  # says where a table's rows come from
_KEYS_OF_PATHS = ("path", "folder", "weights", "archive", "huggingface", "suites")


class SharedData(Frozen):
    """Shared data are the rows that some R scripts read, as the page holds them."""

    name: str  # of the study's whole table
    rows: int
    columns: list[str]
    relabelled: list[str]  # those of the columns that have neutral labels
    file: Path | None  # None if it is too large for the page


class SharedChapter(Frozen):
    """A shared chapter is one whose files and settings name no reader."""

    chapter: Chapter  # with its tables in the copy, and without the withheld figures
    settings: dict[str, Any]  # the experiment's
    data_sets: list[SharedData]  # all that its R scripts read
    data_of_fits: dict[Path, str]  # for the copy of each fit's table, the name of its data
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
    data_sets = [
        _copy_data(path, columns, chapter, disguise, copy)
        for path, columns in _columns_of_scripts(chapter).items()
    ]
    # The settings come before the tables, since they can name readers who are not in the data.
    settings = _without_file_names(disguise.in_settings(settings))
    formulas = {fit.script: _fitted_formulas(fit) for fit in chapter.fits}
    for table in chapter.tables:
        if table.info.role is TableRole.ESTIMATES:
            of_all_fits = [formula for fitted in formulas.values() for formula in fitted]
            formulas[Path(table.path).with_suffix(".R")] = of_all_fits
    for script, fitted in formulas.items():
        _copy_script(script, fitted, disguise, copy)
    withheld = []
    if disguise.columns:
        _copy_tables(chapter, disguise, copy)
        withheld = [path for path in chapter.figures if _names_readers(Path(path), disguise)]

    tables = [replace(table, path=str(copy / Path(table.path).name)) for table in chapter.tables]
    figures = [path for path in chapter.figures if path not in withheld]
    return SharedChapter(
        chapter=replace(chapter, tables=tuple(tables), figures=tuple(figures)),
        settings=settings,
        data_sets=data_sets,
        data_of_fits={copy / fit.table().name: Path(fit.data).name for fit in chapter.fits},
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


def _columns_of_scripts(chapter: Chapter) -> dict[Path, set[str]]:
    """Return the tables that a chapter's R scripts read, each with the columns that they need."""
    needed = defaultdict(set)
    for fit in chapter.fits:
        needed[Path(fit.data)].update(columns_needed(fit, _fitted_formulas(fit)))
    for table in chapter.tables:
        if table.info.role is TableRole.ESTIMATES:
            sources = read_json(Path(table.path).with_suffix(".json"))
            for path, columns in sources["columns"].items():
                needed[Path(path)].update(columns)
    return needed


def _copy_data(
    path: Path, needed: set[str], chapter: Chapter, disguise: Disguise, copy: Path
) -> SharedData:
    """Write the needed columns of a table, and tell `disguise` which of them name readers."""
    fits = [fit for fit in chapter.fits if Path(fit.data) == path]
    formulas = [formula for fit in fits for formula in _fitted_formulas(fit)]
    table = read_table(path, labels=chapter.labels, columns={*needed, "reader", _NOTES_COLUMN})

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
    file = None
    if len(table) * len(columns) <= _MOST_CELLS:
        file = copy / "data" / path.name
        write_table(file, table.filter([*columns, _NOTES_COLUMN]))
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


def _copy_script(script: Path, formulas: Iterable[str], disguise: Disguise, copy: Path) -> None:
    code = script.read_text("utf-8")
    for formula in formulas:
        # A question about a fit is named after the formula's left side.
        for text in (formula, Formula(formula).response):
            code = code.replace(text, disguise.in_text(text))
    (copy / script.name).write_text(code, "utf-8")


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
        files_of_trials = {people["path"] for people in experiment["people"]}
        experiment["people"] = [_without_files_of(people) for people in experiment["people"]]
        if experiment["stimuli"]:
            experiment["stimuli"] = [
                _with_path_hidden(items, "people's own trials")
                if items["path"] in files_of_trials
                else items
                for items in experiment["stimuli"]
            ]
    return experiment


def _without_files_of(people: dict[str, Any]) -> dict[str, Any]:
    hidden = _with_path_hidden(people, f"“{people['label']}”")
    if people.get("readers"):
        hidden = hidden | {"readers": _with_path_hidden(people["readers"], "the list of readers")}
    return hidden


def _with_path_hidden(table: dict[str, Any], description: str) -> dict[str, Any]:
    is_published = table["path"] in registry()
    return table if is_published else table | {"path": description}
