"""The job that writes a study's report: one HTML file that needs nothing else, and LaTeX tables."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.config.schema import Study
from simreader.core import write_bytes
from simreader.core.tables import read_table
from simreader.corpora.registry import registry
from simreader.experiments import load_kinds
from simreader.experiments.base.findings import Results
from simreader.experiments.base.kind import Kind, schema_of
from simreader.figures.labels import Look
from simreader.report import software
from simreader.report.downloads import downloads_within
from simreader.report.findings import findings_of
from simreader.report.latex import as_latex
from simreader.report.methods import general_methods, names_in_downloads
from simreader.report.methods_of_experiments import methods_of_experiment
from simreader.report.papers import format_scorecard, read_papers
from simreader.report.sections import Numbering, Section, read_section
from simreader.report.sharing import SharedChapter, link_tables, share_chapter, without_folders
from simreader.report.shown_tables import ReportTable
from simreader.report.specs import MODELS_CHAPTER, SCORECARD_CHAPTER, Chapter, Report
from simreader.report.templates import render_page
from simreader.scorecard.verdicts import NO_VERDICT, VERDICTS

MOST_BYTES = 9_500_000  # of the page. Many mail servers refuse 10 MB.
_MOST_WORDS = 40_000  # in all the views of items together, which is about 2 MB


def write_report(spec: Report) -> None:
    """Write the page and the LaTeX tables, from a copy of the tables that names no reader."""
    with tempfile.TemporaryDirectory() as temporary_folder:
        copy = Path(temporary_folder)
        link_tables(spec.study_folder / "tables", copy)
        shared = {}
        for chapter in spec.chapters:
            settings = spec.settings["experiments"].get(chapter.name, {})
            shared[chapter.name] = share_chapter(chapter, settings, copy)

        contents = _contents(spec, shared, copy)
        files = [path for section in contents["sections"] for path in section.files()]
        if scorecard := contents["scorecard"]:
            files += [scorecard.path, scorecard.path.with_suffix(".tex")]
        # What the page shows comes first, and the downloads get the room that is left.
        room = MOST_BYTES - len(render_page(contents, downloads={}))
        page = render_page(contents, downloads=downloads_within(room, files))
        for path in spec.latex_tables:
            write_bytes(path, (copy / path.name).read_bytes())
    write_bytes(spec.page, page)


def _contents(spec: Report, shared: Mapping[str, SharedChapter], copy: Path) -> dict[str, Any]:
    """Return the variables of the page's template, and write the LaTeX that it offers."""
    kinds = load_kinds(spec.plugins)
    study = _shared_study(spec, shared, kinds)
    results = {name: _results(shared[name].chapter, study, kinds, copy) for name in shared}
    sections = _read_sections(study, shared, results)
    for section in sections.values():
        _write_latex(section.title, section.tables)

    of_models = results.get(MODELS_CHAPTER)
    all_models = of_models.models if of_models else ()
    models_table = read_table(copy / "models.tsv") if of_models else None
    look = of_models.look if of_models else Look()
    return {
        "study": study,
        "notes": spec.notes,
        "model_count": len(spec.models),
        "sections": list(sections.values()),
        "experiment_sections": [sections[name] for name in sections if name != MODELS_CHAPTER],
        "models_section": sections.get(MODELS_CHAPTER),
        "findings": {name: findings_of(results[name]) for name in study.experiments},
        "methods_by_experiment": {
            name: methods_of_experiment(
                results[name], kinds[experiment.type], sections[name], all_models
            )
            for name, experiment in study.experiments.items()
        },
        "methods": general_methods(study, models_table, look),
        "names_in_downloads": list(names_in_downloads(models_table, look)) if of_models else [],
        **_scorecard(shared, look),
        "sources": {name: registry()[name] for name in spec.sources},
        "may_use_wordfreq": software.may_use_wordfreq(study),
        "software": software.python_versions(study) | software.r_versions_used(spec.study_folder),
        "training_setups": software.count_training_setups(spec.models),
    }


def _shared_study(
    spec: Report, shared: Mapping[str, SharedChapter], kinds: Mapping[str, Kind]
) -> Study:
    """Return the study as the page may describe it, without readers' names and users' folders."""
    experiments = {name: shared[name].settings for name in spec.settings["experiments"]}
    settings = without_folders(spec.settings | {"experiments": experiments})
    return schema_of(kinds).model_validate(settings)


def _results(chapter: Chapter, study: Study, kinds: Mapping[str, Kind], copy: Path) -> Results:
    experiment = study.experiments.get(chapter.name)
    return Results(
        name=chapter.name,
        folder=copy,
        experiment=experiment,
        look=chapter.look,
        labels=chapter.labels,
        models=chapter.models,
        fits=chapter.fits,
        responses=kinds[experiment.type].responses if experiment else (),
    )


def _read_sections(
    study: Study, shared: Mapping[str, SharedChapter], results: Mapping[str, Results]
) -> dict[str, Section]:
    """Return the experiments' sections and then that of the models, numbered in that order."""
    names = [name for name in shared if name in study.experiments]
    if MODELS_CHAPTER in shared:
        names.append(MODELS_CHAPTER)
    view_count = sum(shared[name].chapter.words is not None for name in names)
    most_words = _MOST_WORDS // max(1, view_count)
    numbering = Numbering()
    return {
        name: read_section(shared[name], results[name], numbering, most_words) for name in names
    }


def _scorecard(shared: Mapping[str, SharedChapter], look: Look) -> dict[str, Any]:
    """Return the template's variables for the scorecard, and write its LaTeX."""
    if SCORECARD_CHAPTER not in shared:
        return {"scorecard": None}
    # A claim can be about any experiment, and each has its own labels for its models.
    names = [name for part in shared.values() for name in part.chapter.look.names]
    look = replace(look, names=(*look.names, *names))
    (declared,) = shared[SCORECARD_CHAPTER].chapter.tables
    table = format_scorecard(Path(declared.path), declared.info, look)
    _write_latex(table.title, [table])
    papers = read_papers(table.path, look)
    return {
        "scorecard": table,
        "papers": papers,
        "verdicts": VERDICTS,
        "withholds_verdicts": any(paper.tally[NO_VERDICT] for paper in papers),
    }


def _write_latex(section_title: str, tables: Iterable[ReportTable]) -> None:
    """Write each table's LaTeX beside its copy, from where the page embeds it."""
    latex_by_path = defaultdict(list)
    for table in tables:
        title = section_title if table.title == section_title else f"{section_title}: {table.title}"
        latex_by_path[table.path.with_suffix(".tex")].append(as_latex(table, title))
    for path, latex in latex_by_path.items():
        write_bytes(path, "\n".join(latex).encode())
