"""What a fit is told. The rules of `core/specs.py` hold here too."""

from collections.abc import Container
from dataclasses import field
from pathlib import Path

from simreader.core import Frozen
from simreader.core.specs import PlainlyNamedSpec

# Each one's links, with R's default first
FAMILIES = {
    "gaussian": ("identity", "log"),
    "binomial": ("logit", "probit"),
    "poisson": ("log", "identity"),
    "gamma": ("inverse", "identity", "log"),
    "inverse_gaussian": ("1/mu^2", "identity", "log", "inverse"),
}
BY_RESPONSE = "auto"  # binomial for 0s and 1s, and otherwise gaussian


class ContrastsSpec(Frozen):
    of: tuple[str, ...]
    by: tuple[str, ...]
    method: str
    adjust: str


class Coding(Frozen):
    column: str
    scheme: str  # empty where there are `differences`
    differences: tuple[tuple[str, str], ...] = ()  # each one's name, and a sum of levels


class FitSpec(PlainlyNamedSpec):
    step, task = "fit", "simreader.stats.fits:fit_table"

    data: str
    formula: str | None = None  # None where `default` makes it
    by: tuple[str, ...] = ()
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()
    reference: tuple[tuple[str, str], ...] = ()
    reml: bool = True
    place: str = field(default="", compare=False)  # in the study file, for messages
    tests: tuple[str, ...] = ()  # fixed effects to test by likelihood ratio
    without_readers: str | None = None  # the formula to use if the times turn out to be word means
    covariates: tuple[str, ...] = ()  # for `default`
    default: str = ""  # a function of the rows and `covariates` that gives the formula
    unpooled: tuple[str, ...] = ()  # columns whose levels are pooled only by a fit that names them
    labels: tuple[str, ...] = ()  # further columns of text
    engine: str = "auto"
    chance: str | None = None  # the column that a plain share of 1s is tested against
    mean_of: str | None = None  # the response whose means get a table, if the formula explains it
    family: str = "gaussian"
    link: str | None = None
    coding: tuple[Coding, ...] = ()
    levels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    contrasts: tuple[ContrastsSpec, ...] = ()
    residuals: bool = False
    counts_seeds: bool = False  # a variance between models has only the seeds' degrees of freedom
    pools_seeds: bool = False  # if it is made by `model`, its main table is of each group's mean
    # Every model is fitted to the same times of people, so that a new seed brings no new data.
    shares_response: bool = False

    @property
    def is_pooled(self) -> bool:
        """Whether each model is fitted alone, and the main table holds the means over seeds."""
        return self.pools_seeds and {"label", "model"} <= set(self.by)

    @property
    def table_of_single_fits(self) -> Path:
        """The table in which each row is from one fit, and none is a mean over several."""
        return self.table("by-model" if self.is_pooled else "")

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        more = {"means": self.mean_of, "contrasts": self.contrasts, "residuals": self.residuals}
        more["by-model"] = self.is_pooled
        return ("", *(name for name, is_wanted in more.items() if is_wanted))

    @property
    def script(self) -> Path:
        return self.table().with_suffix(".R")

    @property
    def optima(self) -> Path:
        """Return the file from which later steps restore the fitted models."""
        return self.table().with_suffix(".json")

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*super().outputs, self.script, self.optima)

    def formula_for(self, columns: Container[str]) -> str | None:
        has_readers = "reader" in columns and "reader" not in self.by
        return self.formula if has_readers else self.without_readers or self.formula
