"""What the jobs that compare a reading-time experiment's models are told."""

from dataclasses import field

from simreader.core import Frozen
from simreader.experiments import Effects
from simreader.stats.formula import columns_of_formula, columns_of_terms

from ..specs import FitRows, Materials, Regression


class Learner(Frozen):
    model: str
    language: str  # its first, or empty
    design: str  # shared by the models that differ only in that and in their seeds


class Comparison(FitRows):
    """Its controls are the terms of `formula` that come from no model, or else `baseline`."""

    task = f"{__package__}.tables:compare_models"

    candidates: tuple[tuple[str, ...], ...]  # each measure's columns, with its spillover
    is_logistic: bool = False  # for a response of 0s and 1s
    is_pooled: bool = False
    baseline: str | None = None
    add: tuple[str, ...] = ()
    shared: bool = False
    match: str | None = None
    learners: tuple[Learner, ...] = ()
    place: str = field(default="", compare=False)

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("", *["pooled", "pairs"] * self.is_pooled, *["matrix", "match"] * bool(self.match))

    @property
    def named(self) -> list[str]:
        """The columns that `compare` can name."""
        if not self.is_pooled:
            return []
        return [*columns_of_formula(self.baseline), *columns_of_terms(*self.add), *self.by]


class ExposureEffects(Effects):
    module = "comparison.exposure"
    tables = (*Effects.tables, "change")

    materials: Materials
    regression: Regression
    comparison: Comparison
    language: str | None  # whose tokens count as exposure. By default, all do.
