"""Writes the reference page of the study file from its schema."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from simreader.config.fields import Section
from simreader.experiments import load_kinds
from simreader.experiments.base.kind import schema_of

_INTRODUCTION = """# The study file

<!-- Written by `python -m simreader.config.reference`. Edit the schema, not this page. -->

A study is one file of strict YAML 1.2: `no` is text, `1e-3` is a number, and a repeated or unknown
key is an error. Where a list is expected, one value will do. Paths are relative to the study file.
[`studies/cognates.yaml`](../studies/cognates.yaml) is a short example.
"""


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def _sections(field: FieldInfo) -> list[type[Section]]:
    parts = _parts(field.annotation)
    return [part for part in parts if isinstance(part, type) and issubclass(part, Section)]


def _row(key: str, field: FieldInfo) -> str:
    value = field.default
    if field.is_required():
        default = "required"
    elif isinstance(value, Section) or value in (None, [], {}):
        default = ""
    else:
        default = f"`{str(value).lower() if isinstance(value, bool) else value}`"
    literals = [part for part in _parts(field.annotation) if get_origin(part) is Literal]
    kinds = [f"`{choice}`" for literal in literals for choice in sorted(get_args(literal))]
    kinds += [f"[{each.__name__}](#{each.__name__.lower()})" for each in _sections(field)]
    meaning = str(field.description).replace("|", "\\|")
    return f"| `{key}` | {default} | {meaning}{' (' + ', '.join(kinds) + ')' if kinds else ''} |"


def _walk(section: type[Section]) -> Iterator[type[Section]]:
    yield section
    for field in section.model_fields.values():
        for inner in _sections(field):
            yield from _walk(inner)


def reference_page() -> str:
    schema = schema_of(load_kinds({}))
    lines = [_INTRODUCTION]
    for section in dict.fromkeys(_walk(schema)):
        lines += [f"## {section.__name__}", "", " ".join(str(section.__doc__).split()), ""]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        lines += [*(_row(key, field) for key, field in section.model_fields.items()), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_page(), end="")
