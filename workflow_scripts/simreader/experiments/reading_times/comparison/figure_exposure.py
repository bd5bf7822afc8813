"""Held-out gain against how much of the language a model had read, for each group of readers."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style

from ..specs import ComparisonFigure
from .figure import GAIN, panels_by

_MOST_BANDS = 4


def draw(spec: ComparisonFigure, curves: pd.DataFrame) -> style.Drawing:
    others = [(read_noted_table(path, spec.labels)[0], title) for path, title in spec.further]
    tables = []
    for table, title in [(curves, ""), *others]:
        by = list(table.columns[: table.columns.get_loc("label")])
        by += ["predictor"] * (table["predictor"].nunique() > 1)
        names = (spec.look.phrases(dict(zip(by, row, strict=True))) for row in table[by].to_numpy())
        tables.append(
            table.assign(panel=[", ".join(filter(None, [title, each])) for each in names])
        )
    shown = pd.concat(tables, ignore_index=True)
    styles, legend = _styles(spec, shown.drop_duplicates("label"))
    is_banded = len(styles) <= _MOST_BANDS
    canvas, panels = panels_by(replace(spec, by=("panel",)), shown, sharex=True, height=1.5)
    for axes, panel in panels:
        axes.set_title(panel["panel"].iloc[0])
        axes.axhline(0, **style.ZERO)
        for label, line in panel.groupby("label", sort=False):
            # Of the snapshots from before the language, the last is where its learning starts.
            line = line.drop_duplicates("tokens", keep="last")
            line = line.assign(effect=line["estimate"], millions=line["tokens"] / 1e6)
            if is_banded:
                style.draw_band(axes, line, "millions", styles[label])
            else:
                axes.plot(line["millions"], line["effect"], **styles[label])
    languages = shown["of"].fillna("").unique()
    language = f" of {languages[0]}" if len(languages) == 1 and languages[0] else ""
    canvas.supxlabel(f"Tokens{language} read (millions)")
    canvas.supylabel(GAIN)
    style.add_legend(canvas, legend)
    caption = "The gain of snapshots from training, as means over seeds. "
    caption += "Each panel has its own scale. " * (len(panels) > 1)
    caption += "Bands are 95% intervals" if is_banded else "The figure's table has 95% intervals"
    return canvas, shown.drop(columns="of"), f"{caption} over sentences and seeds."


def _styles(spec: ComparisonFigure, lines: pd.DataFrame) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of each label, and of the legend. Many lines go by colour and by dashes."""
    if len(lines) <= _MOST_BANDS or lines.duplicated(["corpus", "architecture"]).any():
        styles = style.line_styles(lines["label"])
        return styles, {spec.look.name(label, "label"): look for label, look in styles.items()}
    colours = style.line_styles(lines["corpus"].unique())
    dashes = dict(zip(lines["architecture"].unique(), cycle(["-", "--", ":", "-."])))
    styles = {
        label: colours[corpus] | {"ls": dashes[architecture], "ms": 2, "lw": 0.9}
        for label, corpus, architecture in lines[["label", "corpus", "architecture"]].to_numpy()
    }
    legend = {spec.look.name(corpus, "corpus"): look for corpus, look in colours.items()}
    return styles, legend | {name: {"color": "k", "ls": each} for name, each in dashes.items()}
