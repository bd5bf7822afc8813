"""The job that writes a study's report: one HTML file that needs nothing else, and LaTeX tables."""

import base64
import platform
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

import simreader
from simreader.core import Frozen, write_bytes
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES, registry
from simreader.experiments import load_kinds
from simreader.experiments.kind import schema_of
from simreader.experiments.wording import counted
from simreader.models.record import read_record
from simreader.report.display import ReportTable, display
from simreader.report.latex import as_latex
from simreader.report.methods import write_methods
from simreader.report.plan import Chapter, Report
from simreader.report.verdicts import VERDICTS
from simreader.stats.lme4 import r_versions

_PACKAGES = ("torch", "numpy", "pandas", "matplotlib", "snakemake")


class Picture(Frozen):
    path: Path
    title: str
    caption: str


class Section(Frozen):
    name: str
    title: str
    figures: list[Picture]
    tables: list[ReportTable]


def write_report(spec: Report) -> None:
    kinds, folder = load_kinds(spec.plugins), spec.outputs[0].parent
    study = schema_of(kinds).model_validate(spec.settings)
    sections = list(map(_section, spec.chapters))
    scorecard = sections.pop(0).tables[0] if study.scorecard else None
    models = read_table(folder / "tables/models.tsv")
    records = [read_record(Path(model)) for model in spec.models]
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"embedded": _embedded, "counted": counted}
    page = pages.get_template("page.html").render(
        study=study,
        notes=spec.notes,
        model_count=len(spec.models),
        sections=sections,
        scorecard=scorecard,
        papers=_papers(scorecard.path) if scorecard else {},
        verdicts=VERDICTS,
        warnings=list(_warnings(sections)),
        methods=write_methods(study, models, kinds),
        sources={name: registry()[name] for name in spec.sources},
        software=_software(has_fits=bool(study.experiments)),
        trainers=_trainers(records),
    )
    write_bytes(spec.outputs[0], page.encode())


def _section(chapter: Chapter) -> Section:
    figures = []
    for path in map(Path, chapter.figures):
        title, caption = path.with_suffix(".txt").read_text("utf-8").split("\n", 1)
        figures.append(Picture(path, title, caption.strip()))
    tables = [display(Path(path)) for path in chapter.tables]
    # Notes stand in a table's rows, so an empty one takes those of the others.
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    tables = [replace(table, notes=notes) if table.cells.empty else table for table in tables]
    for table in tables:
        caption = ": ".join(dict.fromkeys([chapter.title, table.title]))
        write_bytes(table.path.with_suffix(".tex"), as_latex(table, caption).encode())
    # The main figure and tables come first, and what qualifies them last.
    figures.sort(key=lambda figure: "." in figure.path.stem)
    tables.sort(key=lambda t: (t.path.stem.endswith((".audit", ".dropped")), not t.is_main))
    return Section(chapter.name, chapter.title, figures, tables)


def _embedded(path: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _papers(scorecard: Path) -> dict[str, dict[str, Any]]:
    """The claims of each source, with those on its scale apart, and how many got each verdict."""
    papers: dict[str, dict[str, Any]] = defaultdict(lambda: {"scale": [], "claims": []})
    for row in read_table(scorecard, as_text=True).fillna("").to_dict("records"):
        papers[row["source"]]["scale" if row["found"] == "scale" else "claims"].append(row)
    for paper in papers.values():
        paper["tally"] = Counter(row["verdict"] for row in paper["claims"])
    return papers


def _warnings(sections: list[Section]) -> Iterator[tuple[Section, str]]:
    for section in sections:
        for table in section.tables:
            kind, cells = table.path.stem.rpartition(".")[2], table.cells
            if kind == "models" and (count := (cells["status"] == "diverged").sum()):
                yield section, f"{counted(count, 'model')} diverged in training."
            if kind == "dropped" and len(cells):
                if count := cells["what"].str.startswith("item ").sum():
                    yield section, f"{counted(count, 'item')} had to be left out."
                for what, why in cells.loc[
                    cells["what"].str.startswith("your "), ["what", "why"]
                ].to_numpy():
                    yield section, f"{what.capitalize()}: {why}."
            elif kind == "audit" and len(cells):
                yield section, f"The stimulus audit found: {', '.join(cells['finding'].unique())}."
            elif table.warnings:
                fits = counted(len(table.warnings), "fit")
                yield section, f"{fits} in “{table.title}” failed or did not converge."
            if table.doubts:
                yield section, f"“{table.title}” may mislead: {table.doubts[0]}"


def _software(has_fits: bool) -> dict[str, str]:
    own = {"simreader": simreader.__version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _PACKAGES} | (r_versions() if has_fits else {})


def _trainers(records: list[dict[str, Any]]) -> Counter[str]:
    """Models outlive environments, so each says what it was trained with."""
    return Counter(
        f"simreader {each['software']['simreader']} and torch {each['software']['torch']} on "
        f"{each['device']}{', in mixed precision' * each.get('mixed_precision', False)}"
        for each in records
        if "device" in each
    )
