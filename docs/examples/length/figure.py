"""Draws the table of effects. simreader adds the title, and saves the figure in every format."""

import pandas as pd

from simreader.experiments import Figure, style


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    """Draw surprisal against length, and return the canvas, the numbers drawn and the caption."""
    # Models that differ only in their seed share a label.
    means = style.summarised(effects, ["label", "length"], surprisal=("surprisal", "mean"))
    styles = style.line_styles(means["label"].unique())
    canvas, grid = style.panels(rows=1, columns=1)
    axes = grid[0, 0]
    for label, line in means.sort_values("length").groupby("label"):
        axes.plot(line["length"], line["surprisal"], **styles[label])
    axes.set(xlabel="Words in the sentence", ylabel="Mean surprisal (bits)")
    style.add_legend(canvas, styles)
    return canvas, means, "Means over sentences and seeds."
