"""Reads a study file as strict YAML 1.2, with errors that name the line and the key."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from simreader.config.fields import Section
from simreader.config.schema import Study
from simreader.core import Frozen, SimreaderError, read_text, suggestion
from simreader.core.limits import STUDY_BYTES, STUDY_VALUES

type Key = Sequence[str | int]

_INCLUDED = ("texts", "corpora", "architectures", "models", "experiments", "plugins")


class StudyFile(Frozen):
    path: Path
    text: str
    content: dict[str, Any]
    included: tuple["StudyFile", ...] = ()  # the files whose content is part of this one's

    def validated[S: Section](self, schema: type[S], keys: Container[str] | None = None) -> S:
        content = {key: each for key, each in self.content.items() if keys is None or key in keys}
        try:
            return schema.model_validate(content)
        except ValidationError as error:
            lines = [self._describe(details) for details in error.errors()]
            raise SimreaderError("\n".join(dict.fromkeys(lines))) from error

    def beside(self, path: str) -> Path:
        return self.path.parent / Path(path).expanduser()

    def error(self, key: Key, message: str) -> SimreaderError:
        return SimreaderError(f"{self._place(key)}: {message}")

    def _describe(self, details: ErrorDetails) -> str:
        key, message = _key_and_message(details)
        return f"{self._place(key)}: {message}"

    def _place(self, key: Key) -> str:
        """Name the file that has this key, which may be an included one, and the key's line."""
        for file in self.included if len(key) > 1 else ():
            section = file.content.get(str(key[0]))
            if isinstance(section, dict) and key[1] in section:
                return file._place(key)
        return _place(self.path, self.text, key)

    def require(self, key: Key, name: str, known: Iterable[str], kind: str) -> None:
        """Check that the name which stands at `key` refers to something."""
        known = list(known)
        if name not in known:
            raise self.error(key, f"there is no {kind} '{name}'. {suggestion(name, known)}")


def load_study(path: Path, overrides: Mapping[str, Any]) -> StudyFile:
    """Read a study. `overrides` come from `--config`, and replace its values key by key."""
    file = _with_included(_read(path), ())
    content = file.content
    for key in overrides.keys() - Study.model_fields.keys():
        if not (content.get("custom_rules") or overrides.get("custom_rules")):  # these may read it
            raise SimreaderError(
                f"--config {key}: unknown key. {suggestion(key, Study.model_fields)}"
            )
    for key in overrides.keys() & Study.model_fields.keys():
        content[key] = _merged(content.get(key), overrides[key], is_typed=True)
    return file


def _with_included(file: StudyFile, including: tuple[Path, ...]) -> StudyFile:
    """Return a study with the definitions and the claims of the studies that it includes."""
    names = file.content.get("include", [])
    content = {key: value for key, value in file.content.items() if key != "include"}
    parts = []
    for name in names if isinstance(names, list) else [names]:
        path = file.beside(str(name))
        if path.parent != file.path.parent or not path.is_file():
            # Its own paths start at its folder, and would lead elsewhere from another.
            raise file.error(["include"], f"there is no study file '{name}' in the same folder")
        if path in (file.path, *including):
            raise file.error(["include"], f"{path} includes itself")
        parts.append(_with_included(_read(path), (file.path, *including)))
    for section in _INCLUDED:
        merged: dict[str, Any] = {}
        for part in [*parts, file] if parts else []:
            entries = part.content.get(section, {})
            if not isinstance(entries, dict):
                raise part.error([section], f"should hold keys and values, not {entries!r}")
            for name, entry in entries.items():
                if merged.setdefault(name, entry) != entry:
                    message = f"an included study defines '{name}' otherwise. Rename one of them"
                    raise SimreaderError(
                        f"{_place(part.path, part.text, [section, name])}: {message}"
                    )
        if merged:
            content[section] = merged
    claims: list[Any] = []
    for part in [*parts, file] if parts else []:
        tables = part.content.get("scorecard") or []
        claims += [t for t in (tables if isinstance(tables, list) else [tables]) if t not in claims]
    if claims:
        content["scorecard"] = claims
    return StudyFile(file.path, file.text, content, tuple(parts))


def _read(path: Path) -> StudyFile:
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
    return StudyFile(path, text, content)


def _merged(old: Any, new: Any, is_typed: bool = False) -> Any:
    """Snakemake leaves every value within braces or brackets as text."""
    if isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        return old | {key: _merged(old.get(key), each) for key, each in new.items()}
    if isinstance(new, list):
        return [_merged(None, each) for each in new]
    is_plain = not is_typed and re.fullmatch(
        r"[-+]?[\d.]+(e[-+]?\d+)?|true|false|null", str(new), re.I
    )
    return YAML(typ="safe", pure=True).load(str(new)) if is_plain else new


def _values(content: object) -> Iterator[bool]:
    waiting = [content]
    while waiting:
        yield True
        value = waiting.pop()
        waiting += (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        )


def _key_and_message(details: ErrorDetails) -> tuple[Key, str]:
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
    return key, message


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
