"""Reads a study file as strict YAML 1.2, with the files that it includes and any overrides."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from simreader.config.errors import Key, key_and_message, locate
from simreader.config.fields import Section, as_list
from simreader.config.schema import Study
from simreader.core import Frozen, SimreaderError, read_text, suggestion
from simreader.core.limits import STUDY_BYTES, STUDY_VALUES

# A study takes over what the studies that it includes define under these keys.
_DEFINITIONS = ("texts", "corpora", "architectures", "models", "experiments", "plugins")
_NUMBER_OR_CONSTANT = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|true|false|null", re.IGNORECASE)


class StudyFile(Frozen):
    """A study file holds a study as it was written, and makes the errors that name its lines."""

    path: Path
    text: str
    content: dict[str, Any]
    included: tuple["StudyFile", ...] = ()  # the files whose content is part of this one's

    def validated[S: Section](self, schema: type[S], keys: Container[str] | None = None) -> S:
        """Check the content against a schema, and report all of its faults at once.

        If `keys` are given, only those top-level keys are checked.
        """
        content = self.content
        if keys is not None:
            content = {key: section for key, section in content.items() if key in keys}
        try:
            return schema.model_validate(content)
        except ValidationError as error:
            faults = [key_and_message(details) for details in error.errors()]
            lines = [f"{self._locate(key)}: {message}" for key, message in faults]
            raise SimreaderError("\n".join(dict.fromkeys(lines))) from error

    def resolve_path(self, path: str) -> Path:
        """Return where a path in the study leads. A relative one starts at the study's folder."""
        return self.path.parent / Path(path).expanduser()

    def error(self, key: Key, message: str) -> SimreaderError:
        """Return an error, for the caller to raise, that starts with the key's file and line."""
        return SimreaderError(f"{self._locate(key)}: {message}")

    def require(self, key: Key, name: str, known: Iterable[str], kind: str) -> None:
        """Refuse the name that stands at `key` unless it is a known name of this kind of thing."""
        known = list(known)
        if name not in known:
            raise self.error(key, f"there is no {kind} '{name}'. {suggestion(name, known)}")

    def _locate(self, key: Key) -> str:
        """Name the file that has this key, which may be an included one, and the key's line."""
        if len(key) > 1:
            for file in self.included:
                definitions = file.content.get(str(key[0]))
                if isinstance(definitions, dict) and key[1] in definitions:
                    return file._locate(key)
        return locate(self.path, self.text, key)


def load_study(path: Path, overrides: Mapping[str, Any]) -> StudyFile:
    """Read a study. `overrides` come from `--config`, and replace its values key by key."""
    file = _add_included(_read(path), includers=())
    # A user's own Snakemake rules may read any key.
    allows_any_key = file.content.get("custom_rules") or overrides.get("custom_rules")
    for key, override in overrides.items():
        if key in Study.model_fields:
            file.content[key] = _overridden(file.content.get(key), override, is_top_level=True)
        elif not allows_any_key:
            advice = suggestion(key, Study.model_fields)
            raise SimreaderError(f"--config {key}: unknown key. {advice}")
    return file


def _parse_yaml(text: str) -> Any:
    return YAML(typ="safe", pure=True).load(text)


def _read(path: Path) -> StudyFile:
    """Read one file, without those that it includes."""
    if not path.is_file():
        raise SimreaderError(f"There is no study file {path}.")
    text = read_text(path, STUDY_BYTES)
    try:
        content = _parse_yaml(text)
    except MarkedYAMLError as error:
        # The message about a repeated key goes on to quote both of its values in full.
        reason = str(error.problem).split(" with value")[0]
        raise SimreaderError(f"{path}, line {error.problem_mark.line + 1}: {reason}") from error
    except (YAMLError, ValueError, RecursionError) as error:
        raise SimreaderError(f"{path}: {error}") from error
    if not isinstance(content, dict):
        raise SimreaderError(f"{path}: a study has keys such as `name:` and `models:`.")
    if _has_too_many_values(content):
        raise SimreaderError(
            f"{path} has over {STUDY_VALUES:,} values, with its aliases written out."
        )
    return StudyFile(path=path, text=text, content=content)


def _has_too_many_values(content: dict[str, Any]) -> bool:
    """Count only as far as the limit, since aliases can make a small file endless."""
    waiting: list[Any] = [content]
    count = 0
    while waiting and count <= STUDY_VALUES:
        count += 1
        node = waiting.pop()
        if isinstance(node, dict):
            waiting.extend(node.values())
        elif isinstance(node, list):
            waiting.extend(node)
    return count > STUDY_VALUES


def _add_included(file: StudyFile, includers: tuple[Path, ...]) -> StudyFile:
    """Return a study with the definitions and the claims of the studies that it includes.

    `includers` are the files that have led to this one.
    """
    included = _read_included(file, includers)
    content = {key: section for key, section in file.content.items() if key != "include"}
    if included:
        files = [*included, file]
        for key in _DEFINITIONS:
            if definitions := _merge_definitions(files, key):
                content[key] = definitions
        if claims := _merge_claims(files):
            content["scorecard"] = claims
    return StudyFile(path=file.path, text=file.text, content=content, included=tuple(included))


def _read_included(file: StudyFile, includers: tuple[Path, ...]) -> list[StudyFile]:
    chain = (file.path, *includers)
    included = []
    for name in as_list(file.content.get("include", [])):
        path = file.resolve_path(str(name))
        # Its own paths start at its folder, and would lead elsewhere from another.
        if path.parent != file.path.parent or not path.is_file():
            raise file.error(["include"], f"there is no study file '{name}' in the same folder")
        if path in chain:
            raise file.error(["include"], f"{path} includes itself")
        included.append(_add_included(_read(path), chain))
    return included


def _merge_definitions(files: Sequence[StudyFile], key: str) -> dict[str, Any]:
    """Gather what the files define under one key. They must agree on any name that they share."""
    merged: dict[str, Any] = {}
    for file in files:
        definitions = file.content.get(key, {})
        if not isinstance(definitions, dict):
            raise file.error([key], f"should hold keys and values, not {definitions!r}")
        for name, definition in definitions.items():
            if name not in merged:
                merged[name] = definition
            elif merged[name] != definition:
                place = locate(file.path, file.text, [key, name])
                raise SimreaderError(
                    f"{place}: an included study defines '{name}' otherwise. Rename one of them"
                )
    return merged


def _merge_claims(files: Sequence[StudyFile]) -> list[Any]:
    """Gather the files' tables of claims, but for those that an earlier file has named."""
    merged: list[Any] = []
    for file in files:
        tables = as_list(file.content.get("scorecard") or [])
        merged += [table for table in tables if table not in merged]
    return merged


def _overridden(old: Any, new: Any, is_top_level: bool = False) -> Any:
    """Lay a value from `--config` over the study's, keeping the keys that it does not mention."""
    if isinstance(new, dict):
        merged = dict(old) if isinstance(old, dict) else {}
        for key, override in new.items():
            merged[key] = _overridden(merged.get(key), override)
        return merged
    if isinstance(new, list):
        return [_overridden(None, element) for element in new]
    # Snakemake gives a top-level value its type, but leaves all within braces or brackets as text.
    if not is_top_level and _NUMBER_OR_CONSTANT.fullmatch(str(new)):
        return _parse_yaml(str(new))
    return new
