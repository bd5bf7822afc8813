"""The keys by which a study changes how its figures look."""

from typing import Annotated

from pydantic import AfterValidator

from simreader.config.fields import Column, Level, Listed, Section, doc


def _check_colour(name: str) -> str:
    # matplotlib is slow to import, and most studies name no colour.
    from matplotlib.colors import is_color_like

    if not is_color_like(name):
        raise ValueError(f"'{name}' is no colour. Give a name such as teal, or a code: '#0072B2'")
    return name


Colour = Annotated[str, AfterValidator(_check_colour)]


class Figures(Section):
    """A study can [change how its figures look](../how-to/figures.md)."""

    labels: dict[Level, Level] = doc(
        {},
        "Figures show these labels in the place of a column's name or one of its values, as in "
        "`{unbalanced: Late learners}`.",
    )
    order: dict[Column, Listed[Level]] = doc(
        {},
        "These values of a column come first on axes and in legends, as in "
        "`{corpus: [english, balanced]}`.",
    )
    colours: dict[Level, Colour] = doc(
        {},
        "These values are drawn in colours of your choice, as in `{lstm: teal, srn: '#D55E00'}`.",
    )
    width: float | None = doc(
        None,
        "A figure is this many centimetres wide. By default, its width follows from its panels.",
        ge=4,
        le=60,
    )
    height: float | None = doc(
        None, "A figure is this many centimetres high, without its caption.", ge=4, le=60
    )
    font: str | None = doc(
        None, "Text is set in this font, which must be installed. The default is DejaVu Sans."
    )
    font_size: float = doc(8.0, "Text is set in this size, in points.", ge=4, le=24)
