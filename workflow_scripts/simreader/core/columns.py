"""Turns the headers of tables into the names by which formulas know them."""

import re
import unicodedata


def column_name(header: str) -> str:
    """Return a header as formulas know it: `Word Length` is `word_length`."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", header).casefold()).strip("_")
