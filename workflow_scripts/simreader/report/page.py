"""The job that writes a study's report: one HTML file that needs nothing else, and LaTeX tables."""

import base64
import tempfile
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup

from simreader.config.schema import Study
from simreader.core import write_bytes
from simreader.core.prose import counted
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES, registry
from simreader.experiments import load_kinds
from simreader.experiments.base.findings import Results
from simreader.experiments.base.kind import Kind, schema_of
from simreader.report import software
from simreader.report.findings import FindingsSummary, findings_of
from simreader.report.latex import as_latex
from simreader.report.methods import methods_of
from simreader.report.sections import Section, read_papers, read_section
from simreader.report.sharing import SharedChapter, link_tables, share_chapter, without_folders
from simreader.report.specs import MODELS_CHAPTER, SCORECARD_CHAPTER, Report
from simreader.scorecard.verdicts import NO_VERDICT, VERDICTS


def write_report(spec: Report) -> None:
    """Write the page and the LaTeX tables, from a copy of the tables that names no reader."""
    kinds = load_kinds(spec.plugins)
    with tempfile.TemporaryDirectory() as temporary_folder:
        copy = Path(temporary_folder)
        link_tables(spec.study_folder / "tables", copy)
        shared = {}
        for chapter in spec.chapters:
            settings = spec.settings["experiments"].get(chapter.name, {})
            shared[chapter.name] = share_chapter(chapter, settings, copy)

        sections = {name: read_section(chapter) for name, chapter in shared.items()}
        for section in sections.values():
            _write_latex(section)
        study = _shared_study(spec, shared, kinds)
        page = _render_page(spec, study=study, sections=sections, kinds=kinds, copy=copy)
        for path in spec.latex_tables:
            write_bytes(path, (copy / path.name).read_bytes())
    write_bytes(spec.page, page.encode())


def _write_latex(section: Section) -> None:
    """Write each table's LaTeX beside its copy, from where the page embeds it."""
    for table in section.tables:
        title = section.title
        if table.title != section.title:
            title += f": {table.title}"
        write_bytes(table.path.with_suffix(".tex"), as_latex(table, title).encode())


def _shared_study(
    spec: Report, shared: Mapping[str, SharedChapter], kinds: Mapping[str, Kind]
) -> Study:
    """Return the study as the page may describe it, without readers' names and users' folders."""
    experiments = {name: shared[name].settings for name in spec.settings["experiments"]}
    settings = without_folders(spec.settings | {"experiments": experiments})
    return schema_of(kinds).model_validate(settings)


def _render_page(
    spec: Report,
    study: Study,
    sections: Mapping[str, Section],
    kinds: Mapping[str, Kind],
    copy: Path,
) -> str:
    scorecard = None
    papers = []
    if SCORECARD_CHAPTER in sections:
        scorecard = sections[SCORECARD_CHAPTER].tables[0]
        papers = read_papers(scorecard.path)
    experiments = [section for name, section in sections.items() if name in study.experiments]
    return _page_template().render(
        study=study,
        notes=spec.notes,
        model_count=len(spec.models),
        findings=_findings(spec, study, copy),
        experiment_sections=experiments,
        models_section=sections[MODELS_CHAPTER],
        scorecard=scorecard,
        papers=papers,
        verdicts=VERDICTS,
        withholds_verdicts=any(paper.tally[NO_VERDICT] for paper in papers),
        methods=methods_of(study, read_table(copy / "models.tsv"), kinds),
        sources={name: registry()[name] for name in spec.sources},
        may_use_wordfreq=software.may_use_wordfreq(study),
        software=software.python_versions(study) | software.r_versions_used(spec.study_folder),
        training_setups=software.count_training_setups(spec.models),
    )


def _findings(spec: Report, study: Study, copy: Path) -> dict[str, FindingsSummary]:
    chapters = {chapter.name: chapter for chapter in spec.chapters}
    findings = {}
    for name, experiment in study.experiments.items():
        chapter = chapters[name]
        results = Results(
            name=name,
            folder=copy,
            experiment=experiment,
            look=chapter.look,
            labels=chapter.labels,
            models=chapter.models,
            fits=chapter.fits,
        )
        findings[name] = findings_of(results)
    return findings


def _page_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    environment.filters["as_data_url"] = _as_data_url
    environment.filters["with_code_tags"] = _with_code_tags
    return environment.get_template("page.html")


def _as_data_url(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _with_code_tags(text: str) -> Markup:
    """Escape a text, and mark what stands between backticks as code."""
    html = Markup()
    for position, part in enumerate(text.split("`")):
        is_code = position % 2 == 1
        html += Markup("<code>{}</code>").format(part) if is_code else part
    return html
