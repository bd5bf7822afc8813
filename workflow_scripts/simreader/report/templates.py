"""Fills in the page's templates, which are in `resources/report/`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from simreader.core.prose import counted
from simreader.corpora.registry import RESOURCES
from simreader.report import widths
from simreader.report.downloads import Download, image_url
from simreader.report.terms import Glossary


def render_page(contents: Mapping[str, Any], downloads: Mapping[Path, Download]) -> bytes:
    """Return the page. A file that is not among `downloads` is said to be too large for it."""
    template = _environment().get_template("page.html")
    return template.render(contents, downloads=downloads, glossary=Glossary()).encode()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    environment.filters["image_url"] = image_url
    environment.filters["with_code_tags"] = _with_code_tags
    environment.filters["breakable"] = _breakable
    environment.filters["in_parts"] = lambda columns: widths.parts_of(columns, widths.PAGE_LINE)
    return environment


def _with_code_tags(text: str) -> Markup:
    """Escape a text, and mark what stands between backticks as code."""
    html = Markup()
    for position, part in enumerate(text.split("`")):
        is_code = position % 2 == 1
        html += Markup("<code>{}</code>").format(part) if is_code else part
    return html


def _breakable(text: str) -> Markup:
    """Escape a cell, and let a line be broken within its longest words."""
    words = [Markup("<wbr>").join(widths.pieces_of(word)) for word in text.split(" ")]
    return Markup(" ").join(words)
