"""Recognises the page that a proxy or a sign-in portal sends in the place of a file."""

import re
from pathlib import Path

_HEAD_BYTES = 2048
# Comments and XML's declaration may come first.
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*|<\?xml[^>]*>\s*)*+"
    rb"<(?:!doctype\s+html|html|head|body|meta|title|script)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


def starts_web_page(head: bytes, content_type: str = "") -> bool:
    """Say whether these first bytes are a page's."""
    if _HTML.match(head[:_HEAD_BYTES]):
        return True
    # The type alone is not enough, since servers also call some real files `text/html`.
    return content_type.lower().startswith("text/html") and head.lstrip().startswith(b"<")


def is_web_page(path: Path) -> bool:
    """Say whether there is a file at this path, and it starts as a page does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return starts_web_page(file.read(_HEAD_BYTES))
