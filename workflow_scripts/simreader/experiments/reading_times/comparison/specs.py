"""What the jobs that compare a reading-time experiment's models are told."""

from dataclasses import field

from simreader.core import Frozen
from simreader.experiments import Effects
from simreader.stats.formula import columns_of_formula, columns_of_terms

from ..specs import MainFitAnalysis, Materials, Regression

OVERALL = "all"  # in the place of a design or a label, for the row that pools all of them


class Learner(Frozen):
    """A model counts as a learner of the language that all the models share."""

    model: str
    language: str  # its first language, or empty if it has no single one
    design: str  # shared by the models that differ only in that language and in their seeds


class Comparison(MainFitAnalysis):
    """A comparison works out each model's held-out ΔLogLik over the same controls.

    The controls are `baseline`, or else the terms of `formula` that come from no model.
    """

    task = f"{__package__}.tables:compare_models"

    candidates: tuple[tuple[str, ...], ...]  # each measure's column, and then those of spillover
    is_logistic: bool = False  # whether a response of 0s and 1s gets a logistic regression
    is_pooled: bool = False  # whether the study has `compare`, so that seeds are pooled
    # These four are the keys of `compare`.
    baseline: str | None = None
    add: tuple[str, ...] = ()
    shared: bool = False
    match: str | None = None
    learners: tuple[Learner, ...] = ()
    place: str = field(default="", compare=False)  # in the study file, for messages

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the ranking, which is always made, and the tables that `compare` asks for."""
        tables = [""]
        if self.is_pooled:
            tables += ["pooled", "pairs", "by-sentence"]
        if self.match:
            tables += ["matrix", "match", "by-text"]
        return tuple(tables)

    @property
    def named(self) -> list[str]:
        """Return the columns that `compare` needs, which are checked before any training."""
        if not self.is_pooled:
            return []
        return [*columns_of_formula(self.baseline), *columns_of_terms(*self.add), *self.by]


class ExposureEffects(Effects):
    """The job of exposure repeats a comparison with each snapshot from the models' training."""

    module = "comparison.exposure"
    tables = (*Effects.tables, "change")

    materials: Materials
    regression: Regression
    comparison: Comparison
    language: str | None  # whose tokens count as exposure. With None, all tokens do.
