"""Save the optimum of each mixed model, so that no later step searches for it again.

lme4 rebuilds a whole model from its rows and its variance parameters. So the file holds only a few
numbers for each fit: none of the data, and nothing that runs when it is read.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from simreader.core import Frozen, read_json, write_json
from simreader.stats.formula import Formula


class Optimum(Frozen):
    """The search for a mixed model ended here. Matrices are flat, column by column.

    For a generalised model, whose tests need no more, the parameters are the fixed effects.
    """

    parameters: list[float]  # of the random effects' covariances, as lme4 searches over them
    # Satterthwaite's method needs the covariance of the variance parameters, and how that of the
    # fixed effects changes with each of them.
    parameter_covariance: list[float]
    jacobians: list[float]
    converged: bool
    engine: str
    optimiser: str
    coefficient_names: Sequence[str] = ()


type Optima = Mapping[str, Optimum]  # by `optimum_key`


def optimum_key(formula: Formula, rows: pd.DataFrame) -> str:
    """Return a checksum of a formula and its data, so that no optimum is used for other rows."""
    row_hashes = pd.util.hash_pandas_object(rows[formula.columns], index=False)
    return hashlib.sha256(formula.text.encode() + row_hashes.to_numpy().tobytes()).hexdigest()


def write_optima(path: Path, optima: Optima) -> None:
    """Write the optima of one table of fits as JSON."""
    fields_by_key = {key: asdict(optimum) for key, optimum in optima.items()}
    write_json(path, {"optima": fields_by_key}, indent=None)


def read_optima(path: Path) -> Optima:
    """Read what `write_optima` wrote."""
    return {key: Optimum(**fields) for key, fields in read_json(path)["optima"].items()}
