"""What a fit is told. The rules of `core/specs.py` hold here too."""

from collections.abc import Container
from dataclasses import field
from pathlib import Path

from simreader.core.specs import PlainlyNamedSpec


class Fit(PlainlyNamedSpec):
    stage, task = "fit", "simreader.stats.fits:fit_table"

    data: str
    formula: str | None  # None where `default` makes it
    by: tuple[str, ...]
    where: tuple[tuple[str, tuple[str, ...]], ...]
    reference: tuple[tuple[str, str], ...]
    reml: bool
    place: str = field(compare=False)  # in the study file, for messages
    tests: tuple[str, ...] = ()  # fixed effects to test by likelihood ratio
    without_readers: str | None = None  # the formula to use if the times turn out to be word means
    covariates: tuple[str, ...] = ()  # for `default`
    default: str = ""  # a function of the rows and `covariates` that gives the formula
    unpooled: tuple[str, ...] = ()  # columns whose levels are pooled only by a fit that names them
    labels: tuple[str, ...] = ()  # further columns of text
    engine: str = "auto"
    chance: str | None = None  # the column that a plain share of 1s is tested against
    mean_of: str | None = None  # the response whose means get a table, if the formula explains it

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("", "means") if self.mean_of else ("",)

    @property
    def script(self) -> Path:
        return self.table().with_suffix(".R")

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*super().outputs, self.script)

    def formula_for(self, columns: Container[str]) -> str | None:
        has_readers = "reader" in columns and "reader" not in self.by
        return self.formula if has_readers else self.without_readers or self.formula
