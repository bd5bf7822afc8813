"""Writes the reference page of the study file from its schema."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from ruamel.yaml import YAML

from simreader.config.common_keys import COMMON_KEYS, EXAMPLE_STUDY
from simreader.config.fields import Section

_INTRODUCTION = """\
# The study file

<!-- Written by `python -m simreader.runner.study_reference`. Edit the schema, not this page. -->

A study file says which models to train and which experiments to run on them. This page starts with
[the keys that most studies need](#the-keys-that-most-studies-need), and then lists
[all keys](#all-keys).

The file is strict YAML 1.2: `no` is text, `1e-3` is a number, and a repeated or unknown key is an
error. Where a list is expected, one value will do. Paths are relative to the study file.
"""

_BEFORE_EXAMPLE = """\
## The keys that most studies need

Texts are mixed into corpora, models are trained on the corpora, and experiments test the models.
You choose the name of each text, corpus, architecture, group of models and experiment. This study
uses every key in the table below it.
"""

_BEFORE_ALL_KEYS = """\
## All keys

Each table is one section of the file. A key with an empty default can be left out.
"""


def reference_page(schema: type[Section]) -> str:
    """Return the page in Markdown: first the common keys, then every section of the schema."""
    blocks = [
        _INTRODUCTION,
        _BEFORE_EXAMPLE,
        f"<!-- planned -->\n```yaml\n{EXAMPLE_STUDY}```\n",
        _common_keys_table(schema),
        _BEFORE_ALL_KEYS,
    ]
    for section in dict.fromkeys(_sections_from(schema)):
        blocks.append(_section_block(section))
    return "\n".join(blocks)


def _common_keys_table(schema: type[Section]) -> str:
    study = YAML(typ="safe", pure=True).load(EXAMPLE_STUDY)
    rows = []
    for place, meaning in COMMON_KEYS.items():
        keys = place.split(".")
        section = section_with_key(schema, keys)
        example = study
        for key in keys:
            example = example[key]
        rows.append([_link(section), f"`{keys[-1]}: {_as_yaml(example)}`", meaning])
    return _table(["Section", "Key and example", "Meaning"], rows)


def section_with_key(section: type[Section], keys: list[str]) -> type[Section]:
    """Return the section that has the last of these keys, as in `["texts", "en", "language"]`.

    Where several kinds of group or experiment have it, the first is returned. If none has it, this
    raises a `LookupError`.
    """
    key, *later_keys = keys
    if key in section.model_fields:
        if not later_keys:
            return section
        field = section.model_fields[key]
        if get_origin(field.annotation) is dict:
            # The next key is a name that the user has chosen.
            later_keys = later_keys[1:]
        for inner in _inner_sections(field):
            try:
                return section_with_key(inner, later_keys)
            except LookupError:
                continue
    raise LookupError(f"{section.__name__} has no key {'.'.join(keys)}.")


def _sections_from(section: type[Section]) -> Iterator[type[Section]]:
    """Yield a section and all those within it, as often as they occur."""
    yield section
    for field in section.model_fields.values():
        for inner in _inner_sections(field):
            yield from _sections_from(inner)


def _section_block(section: type[Section]) -> str:
    introduction = " ".join(str(section.__doc__).split())
    rows = [
        [f"`{key}`", _default(field), _meaning(field)]
        for key, field in section.model_fields.items()
    ]
    table = _table(["Key", "Default", "Meaning"], rows)
    return f"### {section.__name__}\n\n{introduction}\n\n{table}"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, Section) or field.default in (None, "", [], {}):
        return ""
    return f"`{_as_yaml(field.default)}`"


def _meaning(field: FieldInfo) -> str:
    """Return a key's description, followed by its choices and by links to its own sections."""
    sentences = [str(field.description)]
    choices: list[str] = []
    for part in _type_parts(field.annotation):
        if get_origin(part) is Literal:
            choices += [f"`{choice}`" for choice in sorted(get_args(part))]
    if choices:
        sentences.append(f"Values: {', '.join(choices)}.")
    if sections := _inner_sections(field):
        sentences.append(f"See {', '.join(map(_link, sections))}.")
    return " ".join(sentences)


def _type_parts(annotation: Any) -> Iterator[Any]:
    """Yield a type and all those that it is built from, such as the members of a union."""
    yield annotation
    for argument in get_args(annotation):
        yield from _type_parts(argument)


def _inner_sections(field: FieldInfo) -> list[type[Section]]:
    """Return the sections that a key's value can be or hold."""
    parts = _type_parts(field.annotation)
    return [part for part in parts if isinstance(part, type) and issubclass(part, Section)]


def _link(section: type[Section]) -> str:
    return f"[{section.__name__}](#{section.__name__.lower()})"


def _as_yaml(content: object) -> str:
    """Write a value on one line, as a user would in a study file."""
    if isinstance(content, bool):
        return "true" if content else "false"
    if isinstance(content, list):
        return f"[{', '.join(map(_as_yaml, content))}]"
    if isinstance(content, dict):
        pairs = [f"{key}: {_as_yaml(inner)}" for key, inner in content.items()]
        return "{" + ", ".join(pairs) + "}"
    return str(content)


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = []
    for row in [headings, ["---" for _ in headings], *rows]:
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |\n")
    return "".join(lines)
