import pandas as pd

from simreader.experiments import Figure, style


def draw(spec: Figure, effects: pd.DataFrame) -> style.Drawing:
    means = style.summarised(effects, ["label", "length"], surprisal=("surprisal", "mean"))
    canvas, grid = style.panels(1, 1)
    styles = style.line_styles(means["label"].unique())
    for label, line in means.sort_values("length").groupby("label"):
        grid[0, 0].plot(line["length"], line["surprisal"], **styles[label])
    grid[0, 0].set(xlabel="Words in the sentence", ylabel="Mean surprisal (bits)")
    style.add_legend(canvas, styles)
    return canvas, means, "Means over sentences and seeds."
