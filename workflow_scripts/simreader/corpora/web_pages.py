"""Recognises the page that a proxy or a sign-in portal sends in the place of a file."""

import re
from pathlib import Path

HEAD_BYTES = 2048
# Comments and XML's declaration may come first.
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*|<\?xml[^>]*>\s*)*+"
    rb"<(?:!doctype\s+html|html|head|body|meta|title|script)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


def starts_web_page(head: bytes, content_type: str = "") -> bool:
    """Say whether these first bytes are a page's. Servers also call some real files `text/html`."""
    is_called_html = content_type.lower().startswith("text/html")
    return bool(_HTML.match(head[:HEAD_BYTES])) or (is_called_html and head.lstrip()[:1] == b"<")


def is_web_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return starts_web_page(file.read(HEAD_BYTES))
