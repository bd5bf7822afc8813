"""The building blocks of the study file's schema: sections, keys and the types of their values."""

import codecs
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from simreader.core import suggestion
from simreader.core.columns import column_name
from simreader.core.files import UTF8

KEY_PROBLEM = "study"  # pydantic's `type` for the errors that `problem` makes


def problem(key: str, text: str) -> PydanticCustomError:
    """Return an error about one key of the section that is being checked, for it to raise."""
    return PydanticCustomError(KEY_PROBLEM, "{text}", {"key": key, "text": text})


def doc(default: Any, about: str, **limits: Any) -> Any:
    """Declare a key of the study file, with its meaning for the reference page.

    A default of `...` makes the key required. `limits` are pydantic's, such as `ge=0`.
    """
    return Field(default, description=about, **limits)


class Section(BaseModel):
    """A section is a part of the study file that holds keys, and it refuses unknown ones.

    A subclass's name and docstring are its heading and introduction on the reference page.
    """

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        if unknown := [key for key in content if key not in cls.model_fields]:
            advice = suggestion(str(unknown[0]), cls.model_fields)
            raise problem(unknown[0], f"unknown key. {advice}")
        return content


def expand(key: str) -> BeforeValidator:
    """Let a plain string stand for a section with only this key."""

    def as_section(content: Any) -> Any:
        return {key: content} if isinstance(content, str) else content

    return BeforeValidator(as_section)


def _matching(pattern: str, complaint: str) -> AfterValidator:
    """Refuse a text that does not match the pattern. The complaint follows it in the message."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"'{text}' {complaint}")
        return text

    return AfterValidator(check)


def _lower_case(content: Any) -> Any:
    return content.lower() if isinstance(content, str) else content


def _number_as_text(content: Any) -> Any:
    # `isinstance` would take `true` for a number.
    return f"{content:.10g}" if type(content) in (int, float) else content


def as_list(content: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return content if isinstance(content, list) else [content]


def _refuse_repeats(values: list[Any]) -> list[Any]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"entry {index + 1} repeats an earlier one")
    return values


def _standard_encoding(name: str) -> str:
    """Return Python's own name for an encoding, so that its spellings all give one hash."""
    try:
        # Unlike a look-up, this also refuses codecs that are not for text, such as `hex`.
        "".encode(name)
    except LookupError as error:
        raise ValueError(f"'{name}' is no encoding. Try `windows-1252` or `utf-16`") from error
    standard_name = codecs.lookup(name).name
    return UTF8 if standard_name == "utf-8" else standard_name


# With this, a choice can be written in any case, as in `type: LSTM`.
CaseInsensitive = BeforeValidator(_lower_case)

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0)]
Column = Annotated[str, AfterValidator(column_name)]
Encoding = Annotated[str, AfterValidator(_standard_encoding), Field(validate_default=True)]

# A level is a value of a factor. It is text, even where YAML reads it as a number.
Level = Annotated[str, BeforeValidator(_number_as_text)]

Name = Annotated[
    str,
    _matching(r"\w[\w-]{0,59}", "names a file, so it can have up to 60 letters, digits, _ and -"),
]
Language = Annotated[
    str,
    CaseInsensitive,
    _matching(r"[a-z]{2,3}(-[a-z0-9]+)*", "is not a language code such as en or nl"),
]

# This is a list without repeats. One value can stand for a list of one.
type Listed[T] = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(as_list),
    AfterValidator(_refuse_repeats),
]
