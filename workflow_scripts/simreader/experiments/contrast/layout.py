"""These functions choose the main figure's columns, where the study leaves the choice open."""

import pandas as pd

from simreader.core import Frozen
from simreader.experiments import MODEL_COLUMNS
from simreader.figures.specs import Layout
from simreader.stats.formula import columns_of_formula
from simreader.stats.groups import determines
from simreader.stats.specs import FitSpec

from .means import DESIGN_COLUMNS

# A user's column is taken for a factor if it sorts the items into a few groups of some size.
_MOST_LEVELS = 8
_LEAST_ITEMS_PER_LEVEL = 3


class ChosenLayout(Frozen):
    """These columns go on the horizontal axis, get a colour for each value, and make the panels."""

    x: str
    colour: str
    panels: list[str]

    @property
    def columns(self) -> list[str]:
        """Return all the columns that the figure shows. One can be there twice."""
        return [self.x, self.colour, *self.panels]


def choose_layout(asked: Layout, main_fit: FitSpec | None, effects: pd.DataFrame) -> ChosenLayout:
    """Complete the study's choices, so that the figure shows what varies in the design and fit."""
    factors = _item_factors(effects)
    fitted_columns = []
    if main_fit:
        fitted_columns = [*main_fit.by, *columns_of_formula(main_fit.formula)]
    fitted_factors = [name for name in factors if name in fitted_columns]
    free_columns = [
        name
        for name in (*DESIGN_COLUMNS, *fitted_factors)
        if name in effects and name not in asked.columns
    ]

    x = asked.x or _choose_x(effects, factors, fitted_factors, taken=asked.columns)
    colour = asked.colour or _choose_colour(effects, x, free_columns)
    if asked.panels is not None:
        return ChosenLayout(x=x, colour=colour, panels=list(asked.panels))
    panels: list[str] = []
    for name in free_columns:
        if not determines(effects, [x, colour, *panels], [name]):
            panels.append(name)
    return ChosenLayout(x=x, colour=colour, panels=panels)


def _item_factors(effects: pd.DataFrame) -> list[str]:
    """Return the user's columns of text that sort all items into a few groups."""
    users_columns = effects.drop(columns=[*MODEL_COLUMNS, *DESIGN_COLUMNS, "item"], errors="ignore")
    complete_text = users_columns.select_dtypes(exclude="number").dropna(axis=1)
    factors = []
    for name in complete_text.columns:
        if not 1 < effects[name].nunique() <= _MOST_LEVELS:
            continue
        items_per_level = effects.groupby(name)["item"].nunique()
        if items_per_level.min() >= _LEAST_ITEMS_PER_LEVEL:
            factors.append(name)
    return factors


def _choose_x(
    effects: pd.DataFrame, factors: list[str], fitted_factors: list[str], taken: list[str]
) -> str:
    """Return the first column, in order of interest, that varies and has no other use."""
    candidates = []
    if not determines(effects, ["corpus", "architecture"], ["size"]):
        candidates.append("size")
    candidates += fitted_factors
    if effects["corpus"].nunique() == 1:
        candidates += [*factors, "architecture"]
    for name in candidates:
        if name not in taken and effects[name].nunique() > 1:
            return name
    return "corpus"


def _choose_colour(effects: pd.DataFrame, x: str, free_columns: list[str]) -> str:
    """Colour the architectures, unless there are several corpora with one architecture each."""
    is_corpus_free = x != "corpus" and "corpus" in free_columns
    has_several_corpora = effects["corpus"].nunique() > 1
    if is_corpus_free and has_several_corpora and determines(effects, ["corpus"], ["architecture"]):
        return "corpus"
    return "architecture"
