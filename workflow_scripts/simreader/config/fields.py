"""The building blocks of the study file's schema."""

import codecs
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from simreader.core import suggestion
from simreader.core.files import UTF8
from simreader.core.formula import column_name


def problem(key: str, text: str) -> PydanticCustomError:
    """An error about one key of the section that is being checked."""
    return PydanticCustomError("study", "{text}", {"key": key, "text": text})


def doc(default: Any, about: str, **limits: Any) -> Any:
    """A key of the study file, with its meaning for the reference page. `...` makes it required."""
    return Field(default, description=about, **limits)


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        for key in content if isinstance(content, dict) else ():
            if key not in cls.model_fields:
                raise problem(key, f"unknown key. {suggestion(str(key), cls.model_fields)}")
        return content


def expand(key: str) -> BeforeValidator:
    """Let a plain string stand for a section with only this key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _distinct(values: list[Any]) -> list[Any]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"entry {index + 1} repeats an earlier one")
    return values


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"'{text}' {rule}")
        return text

    return AfterValidator(check)


Folded = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0)]
Level = Annotated[
    str, BeforeValidator(lambda value: f"{value:.10g}" if type(value) in (int, float) else value)
]
Column = Annotated[str, AfterValidator(column_name)]
Name = Annotated[
    str,
    _matching(r"\w[\w-]{0,59}", "names a file, so it can have up to 60 letters, digits, _ and -"),
]
Language = Annotated[
    str, Folded, _matching(r"[a-z]{2,3}(-[a-z0-9]+)*", "is not a language code such as en or nl")
]

# A list without repeats. One value can stand for a list of one.
type Listed[T] = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_distinct),
]


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(f"'{name}' is no encoding. Try `windows-1252` or `utf-16`") from error
    return UTF8 if codecs.lookup(name).name == "utf-8" else codecs.lookup(name).name


Encoding = Annotated[str, AfterValidator(_codec), Field(validate_default=True)]
