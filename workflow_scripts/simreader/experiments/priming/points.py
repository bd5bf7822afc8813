"""The points of a priming experiment's figures are estimated here, for its table of estimates."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.units import measure_unit
from simreader.stats.estimands import Estimand
from simreader.stats.saved_fits import SavedFits
from simreader.stats.specs import FitSpec

from .design import CHANGE_POINTS, MATRIX_POINTS, PRIMING_POINTS, averaged_over
from .fits import usual_fits
from .rates import at_best_rates

# Two fits that agree in these fields give the same means.
_DECISIVE_FIELDS = ("data", "formula", "default", "by", "where", "pools_seeds", "family", "link")


def find_points(results: Results) -> Iterator[Finding]:
    """Yield the points of each figure."""
    experiment = results.experiment
    unit = f"{measure_unit(experiment.measure)} a {averaged_over(experiment.measure)}"
    yield _points(CHANGE_POINTS, unit, _means(results, "change"))
    if experiment.targets:
        yield _points(PRIMING_POINTS, unit, _means(results, "priming"))
    if experiment.has_matrix and len(cells := _means(results, "matrix")):
        reported = at_best_rates(cells, results.table("effects"))
        yield _points(MATRIX_POINTS, f"{measure_unit(experiment.measure)} a word", reported)


def _means(results: Results, name: str) -> pd.DataFrame:
    """Return the means of one of the usual fits, which is made now if the study has changed it."""
    main = results.fit_spec()
    blank = FitSpec(
        study=main.study, name="the fit for the figure", notes=(), data="", labels=main.labels
    )
    usual = usual_fits(results.experiment, blank, results.path)[name]
    for fit in results.fits:
        if all(getattr(fit, field) == getattr(usual, field) for field in _DECISIVE_FIELDS):
            return results.estimate(Estimand(), fit=fit.name.removeprefix(f"{results.name}."))
    rows, _ = read_noted_table(usual.data, usual.labels)
    (means,) = SavedFits.fit_now(usual, rows).estimate([Estimand()])
    return means


def _points(title: str, unit: str, means: pd.DataFrame) -> Finding:
    return Finding(
        title=title,
        unit=unit,
        rows=means,
        above="the mean was above 0",
        below="the mean was below 0",
        unclear="the mean was not clearly different from 0",
        role=Role.DETAIL,
    )
