"""These specs say what a fit is told. The rules of `core/specs.py` hold here too."""

from collections.abc import Container
from dataclasses import field
from pathlib import Path

from simreader.core import Frozen
from simreader.core.specs import PlainlyNamedSpec

# Each family has these links, of which the first is R's default.
FAMILIES = {
    "gaussian": ("identity", "log"),
    "binomial": ("logit", "probit"),
    "poisson": ("log", "identity"),
    "gamma": ("inverse", "identity", "log"),
    "inverse_gaussian": ("1/mu^2", "identity", "log", "inverse"),
}
LINEAR = ("gaussian", "identity")  # the family and the link of a linear model
BY_RESPONSE = "auto"  # This family is binomial for 0s and 1s, and otherwise gaussian.
# In a difference between two levels, the column with this before the factor's name has the level
# that is taken away.
VERSUS = "versus_"


class ContrastsSpec(Frozen):
    """After a fit, emmeans compares the levels of some factors at each level of others."""

    of: tuple[str, ...]
    by: tuple[str, ...]
    method: str  # pairwise, consecutive or reference
    adjust: str  # the correction for multiple tests


class Coding(Frozen):
    """A coding says which differences between a factor's levels its coefficients estimate."""

    column: str
    scheme: str  # treatment, sum, successive or helmert; empty where there are `differences`
    differences: tuple[tuple[str, str], ...] = ()  # a coefficient's name, and a sum of levels


class FitSpec(PlainlyNamedSpec):
    """A job with this spec fits one formula to each group of a table's rows."""

    step = "fit"
    task = "simreader.stats.fits:fit_table"

    data: str  # the table's path
    formula: str | None = None  # None where `default` makes it
    by: tuple[str, ...] = ()  # Each combination of these columns gets a fit of its own.
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a column, and the values to keep
    reference: tuple[tuple[str, str], ...] = ()  # a factor, and its first level
    reml: bool = True
    place: str = field(default="", compare=False)  # in the study file, for messages
    tests: tuple[str, ...] = ()  # fixed effects to test by likelihood ratio
    without_readers: str | None = None  # the formula to use if the times turn out to be word means
    # If any are given, `formula` holds only crossed factors. These get the random effects that the
    # rows support, and those are simplified if the fit fails.
    groupings: tuple[str, ...] = ()
    # Readers or items keep their random slope of this predictor only if their rows support it.
    optional_slope: str = ""
    covariates: tuple[str, ...] = ()  # for `default`
    default: str = ""  # a function of the rows and `covariates` that gives the formula
    unpooled: tuple[str, ...] = ()  # columns whose levels are pooled only by a fit that names them
    labels: tuple[str, ...] = ()  # further columns of text
    engine: str = "auto"  # or lme4, or crossproducts
    chance: str | None = None  # the column that a plain share of 1s is tested against
    family: str = "gaussian"
    link: str | None = None
    coding: tuple[Coding, ...] = ()
    levels: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a factor, and its levels in order
    contrasts: tuple[ContrastsSpec, ...] = ()
    residuals: bool = False
    counts_seeds: bool = False  # A variance between models has only the seeds' degrees of freedom.
    pools_seeds: bool = False  # If it is made by `model`, its main table is of each group's mean.
    # Every model is fitted to the same times of people, so that a new seed brings no new data.
    shares_response: bool = False

    @property
    def is_pooled(self) -> bool:
        """Say whether each model is fitted alone, and the main table holds means over seeds."""
        return self.pools_seeds and {"label", "model"} <= set(self.by)

    @property
    def table_of_single_fits(self) -> Path:
        """Return the table in which each row is from one fit, and none is a mean over several."""
        return self.table("by-model" if self.is_pooled else "")

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return what follows the fit's name in each of its tables' names."""
        tables = [""]
        if self.contrasts:
            tables.append("contrasts")
        if self.residuals:
            tables.append("residuals")
        if self.is_pooled:
            tables.append("by-model")
        return tuple(tables)

    @property
    def script(self) -> Path:
        """Return the R script that repeats the fits without simreader."""
        return self.table().with_suffix(".R")

    @property
    def optima(self) -> Path:
        """Return the file from which later steps restore the fitted models."""
        return self.table().with_suffix(".json")

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the tables, with the main one first, and then the script and the optima."""
        return (*super().outputs, self.script, self.optima)

    def formula_for(self, columns: Container[str]) -> str | None:
        """Return the formula for a table with these columns, or None if `default` makes it."""
        has_readers = "reader" in columns and "reader" not in self.by
        if self.without_readers and not has_readers:
            return self.without_readers
        return self.formula
