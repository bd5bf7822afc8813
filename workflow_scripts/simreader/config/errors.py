"""Words the errors in a study file, and finds the line that each is about."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import ErrorDetails
from ruamel.yaml import YAML

from simreader.config.fields import KEY_PROBLEM

# A key is the way to a value from the top of the file, as in ("texts", "en", "sources", 0).
type Key = Sequence[str | int]


def key_and_message(details: ErrorDetails) -> tuple[Key, str]:
    """Return the key that one of pydantic's errors is about, and a message for the user."""
    key = details["loc"]
    context = details.get("ctx", {})
    given = details["input"]
    if details["type"] == KEY_PROBLEM:
        return (*key, context["key"]), context["text"]
    match details["type"]:
        case "missing":
            return key[:-1], f"the key `{key[-1]}` is missing"
        case "union_tag_not_found":
            return key, "the key `type` is missing"
        case "union_tag_invalid":
            return (*key, "type"), f"should be one of {context['expected_tags']}"
        case "value_error":
            return key, str(context["error"])
        case "model_type" | "dict_type" | "model_attributes_type":
            return key, f"should hold keys and values, not {given!r}"
        case "string_type" if not isinstance(given, dict | list):
            return key, f"YAML reads this as {given!r}, not as text. Put it in quotes."
        case _:
            return key, f"{details['msg'].removeprefix('Input ')}, not {given!r}"


def locate(path: Path, text: str, key: Key) -> str:
    """Name a key's place in a file with this text, as in `config.yaml, line 9, texts.en.seed`.

    Parts of the key that the user did not write are passed over. pydantic adds such parts for the
    members of a union, and for a single value that stands for a list.
    """
    # Unlike the safe loader, this one keeps the line numbers.
    node: Any = YAML().load(text)
    line = 0
    written = ""
    for part in key:
        if isinstance(node, dict) and part in node:
            written += f".{part}"
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            written += f"[{part + 1}]"
        else:
            continue
        positions = node.lc.data or {}
        # A key that was merged in from an anchor has no line of its own.
        if part in positions:
            line = positions[part][0]
        node = node[part]
    if not written:
        return str(path)
    return f"{path}, line {line + 1}, {written.removeprefix('.')}"
