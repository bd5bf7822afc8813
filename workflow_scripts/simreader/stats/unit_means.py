"""Say how R gives a mean over items or texts and over seeds, for which no model is fitted."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from simreader.stats.recipes import Recipe, Step
from simreader.stats.script import ValueWriter, r_comment, r_literal, r_vector


def unit_means_recipe(
    path: Path,
    data: pd.DataFrame,
    *,
    levels: Mapping[str, object],
    value: str,
    unit: str,
    seed: str,
) -> Recipe:
    """Return how R gives what `pooling.mean_over_units` gave for some rows of a table.

    Args:
        path: The table's file.
        data: The whole table.
        levels: The value of each column that picks the rows.
        value: The column whose mean it is.
        unit: The column of items or texts.
        seed: The column that tells the seeds apart.
    """
    columns = list(dict.fromkeys([*levels, value, unit, seed]))
    writer = ValueWriter(data, columns)
    numbers = r_vector(data[columns].select_dtypes("number"))
    reading = Step(
        lines=(
            f"\n{r_comment(f'Means over the {unit}s and seeds of {path.name}')}",
            f"data <- read_data({r_literal(path.name)}, numbers = {numbers})",
            *writer.definitions(),
        ),
        functions=("pool_seeds.R",),
        table=str(path),
        columns=tuple(columns),
    )
    whom = writer.fit_name(dict(levels))
    answer = f"answers[[{r_literal(f'{path.stem}, {whom}, {value}')}]]"
    conditions = " & ".join(writer.is_among(column, [level]) for column, level in levels.items())
    arguments = ", ".join(map(r_literal, (value, unit, seed)))
    line = f"{answer} <- mean_over_units(rows_with({conditions or 'TRUE'}), {arguments})"
    return Recipe(steps=(Step(lines=(line,), within=reading),), row=answer, whom=whom)
