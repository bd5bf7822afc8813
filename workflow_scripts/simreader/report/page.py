"""The job that writes a study's report: one HTML file that needs nothing else, and LaTeX tables."""

import base64
import platform
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

import simreader
from simreader.config.model_groups import PretrainedModel
from simreader.config.schema import Study
from simreader.core import Frozen, write_bytes
from simreader.core.prose import counted
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES, registry
from simreader.experiments import load_kinds
from simreader.experiments.base.findings import Results
from simreader.experiments.base.kind import Kind, schema_of
from simreader.experiments.base.tables import TableRole
from simreader.experiments.effect_tables import Category
from simreader.figures.labels import capital
from simreader.models.record import read_record
from simreader.report.apa import apa_sentences
from simreader.report.findings import findings_of
from simreader.report.format_tables import ReportTable, display
from simreader.report.items import ItemView, item_view
from simreader.report.latex import as_latex
from simreader.report.methods import write_methods
from simreader.report.sharing import SharedChapter, SharedData, link_tables, share, without_folders
from simreader.report.software import r_versions_used
from simreader.report.specs import Report
from simreader.scorecard.claims import CONTROL, MAIN
from simreader.scorecard.verdicts import VERDICTS

_PACKAGES = ("torch", "numpy", "pandas", "matplotlib", "snakemake")


class Picture(Frozen):
    path: Path
    title: str
    caption: str


class Section(Frozen):
    name: str
    title: str
    figures: list[Picture]
    withheld: list[Path]  # the figures that name readers
    tables: list[ReportTable]
    sentences: dict[Path, list[Markup]]  # for a paper, by the table of their fits
    data: dict[Path, SharedData]  # by the same: the rows that the fits were made on
    items: ItemView | None


def write_report(spec: Report) -> None:
    kinds, folder = load_kinds(spec.plugins), spec.outputs[0].parent
    with tempfile.TemporaryDirectory() as copy:
        link_tables(folder / "tables", Path(copy))
        page = _page(spec, kinds, Path(copy))
        for path in spec.outputs[1:]:
            write_bytes(path, Path(copy, path.name).read_bytes())
    write_bytes(spec.outputs[0], page.encode())


def _page(spec: Report, kinds: Mapping[str, Kind], copy: Path) -> str:
    """Return the page, made from a copy of the tables. Each table's LaTeX is written there too."""
    experiments = spec.settings["experiments"]
    shared = {c.name: share(c, experiments.get(c.name, {}), copy) for c in spec.chapters}
    experiments = {name: shared[name].settings for name in experiments}
    settings = without_folders(spec.settings | {"experiments": experiments})
    study = schema_of(kinds).model_validate(settings)
    sections = list(map(_section, shared.values()))
    scorecard = sections.pop(0).tables[0] if study.scorecard else None
    chapters = {chapter.name: chapter for chapter in spec.chapters}
    found = {
        name: findings_of(
            Results(
                name=name,
                folder=copy,
                experiment=each,
                look=chapters[name].look,
                labels=chapters[name].labels,
                models=chapters[name].models,
            ),
            kinds[each.type],
        )
        for name, each in study.experiments.items()
    }
    models = read_table(copy / "models.tsv")
    records = [read_record(Path(model)) for model in spec.models]
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"embedded": _embedded, "counted": counted, "coded": _coded}
    return pages.get_template("page.html").render(
        study=study,
        notes=spec.notes,
        model_count=len(spec.models),
        sections=sections,
        found=found,
        scorecard=scorecard,
        papers=_papers(scorecard.path) if scorecard else {},
        verdicts=VERDICTS,
        warnings={section.name: list(_warnings(section)) for section in sections},
        methods=write_methods(study, models, kinds),
        sources={name: registry()[name] for name in spec.sources},
        may_use_wordfreq=_may_use_wordfreq(study),
        software=_software(study) | r_versions_used(spec.outputs[0].parent),
        trainers=_trainers(records),
    )


def _section(shared: SharedChapter) -> Section:
    chapter, figures = shared.chapter, []
    for path in map(Path, chapter.figures):
        title, caption = path.with_suffix(".txt").read_text("utf-8").split("\n", 1)
        figures.append(Picture(path, title, caption.strip()))
    tables = [display(Path(table.path), table.info, chapter.labels) for table in chapter.tables]
    # Notes stand in a table's rows, so an empty one takes those of the others.
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    tables = [replace(table, notes=notes) if table.cells.empty else table for table in tables]
    for table in tables:
        caption = ": ".join(dict.fromkeys([chapter.title, table.title]))
        write_bytes(table.path.with_suffix(".tex"), as_latex(table, caption).encode())
    # The main figure and tables come first, and what qualifies them last.
    figures.sort(key=lambda figure: "." in figure.path.stem)
    qualifying = (TableRole.AUDIT, TableRole.DROPPED)
    tables.sort(key=lambda table: (table.info.role in qualifying, not table.info.is_main))
    sentences = {
        path: list(apa_sentences(read_table(path, labels=chapter.labels), chapter.look))
        for path in shared.data
    }
    items = item_view(Path(chapter.words), chapter.look) if chapter.words else None
    return Section(
        name=chapter.name,
        title=chapter.title,
        figures=figures,
        withheld=shared.withheld,
        tables=tables,
        sentences=sentences,
        data=shared.data,
        items=items,
    )


def _coded(text: str) -> Markup:
    """What stands between backticks, as code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in parts)


def _embedded(path: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _papers(scorecard: Path) -> dict[str, dict[str, Any]]:
    """The claims of each source, with those on its scale apart, and a count of the basic ones."""
    papers: dict[str, dict[str, Any]] = defaultdict(lambda: {"scale": [], "claims": []})
    for row in read_table(scorecard, as_text=True).fillna("").to_dict("records"):
        papers[row["source"]]["scale" if row["found"] == "scale" else "claims"].append(row)
    for paper in papers.values():
        paper["main"] = [row for row in paper["claims"] if row["role"] == MAIN]
        basic = (row for row in paper["claims"] if row["found"] != "all" and row["role"] != CONTROL)
        paper["tally"] = Counter(row["verdict"] for row in basic)
    return papers


def _warnings(section: Section) -> Iterator[str]:
    """Yield what a reader must know of a section's tables. The findings have the main fit's own."""
    for table in section.tables:
        role = table.info.role
        cells = table.cells
        if role is TableRole.MODELS and (count := (cells["status"] == "diverged").sum()):
            yield f"{counted(count, 'model')} diverged in training."
        elif role is TableRole.DROPPED and len(cells):
            yield from _omissions(table)
        elif role is TableRole.AUDIT and len(cells):
            yield f"The stimulus audit found: {', '.join(cells['finding'].unique())}."
        elif not table.info.is_in_findings:
            if table.warnings:
                fits = counted(len(table.warnings), "fit")
                yield f"{fits} in “{table.title}” failed or did not converge."
            if table.doubts:
                yield f"“{table.title}” may mislead: {table.doubts[0]}"


def _omissions(table: ReportTable) -> Iterator[str]:
    """Yield how many items and models were left out, and each warning about the user's files."""
    # A plugin may write this table itself, without categories.
    rows = read_table(table.path, as_text=True).reindex(columns=["what", "why", "category"])
    scope = f" of {table.info.scope}" if table.info.scope else ""
    for category in (Category.ITEM, Category.MODEL):
        if count := (rows["category"] == category).sum():
            yield f"{counted(count, category)} had to be left out{scope}."
    for row in rows[rows["category"] == Category.WARNING].itertuples():
        yield f"{capital(row.what)}: {row.why}."


def _may_use_wordfreq(study: Study) -> bool:
    return any(experiment.type == "reading_times" for experiment in study.experiments.values())


def _software(study: Study) -> dict[str, str]:
    packages = list(_PACKAGES)
    if _may_use_wordfreq(study):
        packages.append("wordfreq")
    has_pretrained = any(isinstance(group, PretrainedModel) for group in study.models.values())
    if has_pretrained and find_spec("transformers"):
        packages.append("transformers")
    versions = {"simreader": simreader.__version__, "Python": platform.python_version()}
    return versions | {name: version(name) for name in packages}


def _trainers(records: list[dict[str, Any]]) -> Counter[str]:
    """Models outlive environments, so each says what it was trained with."""
    return Counter(
        f"simreader {each['software']['simreader']} and torch {each['software']['torch']} on "
        f"{each['device']}{', in mixed precision' * each.get('mixed_precision', False)}"
        for each in records
        if "device" in each
    )
