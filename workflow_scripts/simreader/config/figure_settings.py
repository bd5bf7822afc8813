"""The keys by which a study changes how its figures look."""

from typing import Annotated

from pydantic import AfterValidator, Field

from simreader.config.fields import Level, Listed, Section, doc
from simreader.core.formula import column_name


def _colour(name: str) -> str:
    from matplotlib.colors import is_color_like

    if not is_color_like(name):
        raise ValueError(f"'{name}' is no colour. Give a name such as teal, or a code: '#0072B2'")
    return name


def _length(about: str) -> float | None:
    return Field(None, ge=4, le=60, description=about)


class Figures(Section):
    """How figures look. See [Change a figure](../how-to/figures.md)."""

    labels: dict[Level, Level] = doc(
        {}, "What to call a column or one of its values, as in `{unbalanced: Late learners}`."
    )
    order: dict[Annotated[str, AfterValidator(column_name)], Listed[Level]] = doc(
        {}, "The values of a column that come first."
    )
    colours: dict[Level, Annotated[str, AfterValidator(_colour)]] = doc(
        {}, "A value's colour, as in `{lstm: teal, srn: '#D55E00'}`."
    )
    width: float | None = _length("In centimetres. By default, it follows from the panels.")
    height: float | None = _length("In centimetres, without the caption.")
    font: str | None = doc(None, "The name of an installed font. By default DejaVu Sans.")
    font_size: float = Field(8.0, ge=4, le=24, description="In points.")
