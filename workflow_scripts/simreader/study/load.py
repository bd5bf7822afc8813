"""Reads a study file as strict YAML 1.2, with errors that name the line and the key."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from simreader.errors import SimreaderError, suggestion
from simreader.files import read_text
from simreader.limits import STUDY_BYTES, STUDY_VALUES
from simreader.study.schema import Study

type Key = Sequence[str | int]


@dataclass(frozen=True)
class StudyFile:
    path: Path
    text: str
    study: Study

    def error(self, key: Key, message: str) -> SimreaderError:
        return SimreaderError(f"{_place(self.path, self.text, key)}: {message}")

    def require(self, key: Key, name: str, known: Iterable[str], kind: str) -> None:
        """Check that the name which stands at `key` refers to something."""
        known = list(known)
        if name not in known:
            raise self.error(key, f"there is no {kind} '{name}'. {suggestion(name, known)}")


def load_study(path: Path) -> StudyFile:
    if not path.is_file():
        raise SimreaderError(f"There is no study file {path}.")
    text = read_text(path, STUDY_BYTES)
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        reason = str(error.problem).split(" with value")[0]
        raise SimreaderError(f"{path}, line {error.problem_mark.line + 1}: {reason}") from error
    except (YAMLError, ValueError, RecursionError) as error:
        raise SimreaderError(f"{path}: {error}") from error
    if not isinstance(content, dict):
        raise SimreaderError(f"{path}: a study has keys such as `name:` and `models:`.")
    if next(islice(_values(content), STUDY_VALUES, None), False):
        raise SimreaderError(
            f"{path} has over {STUDY_VALUES:,} values, with its aliases written out."
        )
    try:
        return StudyFile(path, text, Study.model_validate(content))
    except ValidationError as error:
        lines = [_describe(path, text, details) for details in error.errors()]
        raise SimreaderError("\n".join(dict.fromkeys(lines))) from error


def _values(content: object) -> Iterator[bool]:
    waiting = [content]
    while waiting:
        yield True
        value = waiting.pop()
        waiting += (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        )


def _describe(path: Path, text: str, details: ErrorDetails) -> str:
    key, context, given = details["loc"], details.get("ctx", {}), details["input"]
    match details["type"]:
        case "study":
            key, message = (*key, context["key"]), context["text"]
        case "missing":
            key, message = key[:-1], f"the key `{key[-1]}` is missing"
        case "union_tag_not_found":
            message = "the key `type` is missing"
        case "union_tag_invalid":
            key, message = (*key, "type"), f"should be one of {context['expected_tags']}"
        case "value_error":
            message = str(context["error"])
        case "model_type" | "dict_type" | "model_attributes_type":
            message = f"should hold keys and values, not {given!r}"
        case "string_type" if not isinstance(given, dict | list):
            message = f"YAML reads this as {given!r}, not as text. Put it in quotes."
        case _:
            message = f"{details['msg'].removeprefix('Input ')}, not {given!r}"
    return f"{_place(path, text, key)}: {message}"


def _place(path: Path, text: str, key: Key) -> str:
    """Name the file, line and key. Parts of `key` that the user did not write are passed over."""
    node: Any = YAML().load(text)
    line, written = 0, ""
    for part in key:
        if isinstance(node, dict) and part in node:
            written += f".{part}"
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            written += f"[{part + 1}]"
        else:
            continue
        # A key that was merged in from an anchor has no line of its own.
        line = (node.lc.data or {}).get(part, [line])[0]
        node = node[part]
    return f"{path}, line {line + 1}, {written[1:]}" if written else str(path)
