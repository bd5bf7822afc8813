"""The figure of held-out ΔLogLik against how much of the language a model had read."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style

from ..panels import make_panels, name_groups
from ..specs import PanelledFigure
from .figure import DELTA_LOGLIK_LABEL

type Styles = dict[str, dict[str, Any]]

_MAX_BANDS = 4  # More bands than this would hide each other.
_DASHES = ("-", "--", ":", "-.")


def draw(spec: PanelledFigure, main_curves: pd.DataFrame) -> style.Drawing:
    """Draw a panel for each group of readers, in this experiment and in those `beside` it."""
    tables = [_add_panel_titles(spec, main_curves, experiment_title="")]
    for path, title in spec.further:
        other_curves, _ = read_noted_table(path, spec.labels)
        tables.append(_add_panel_titles(spec, other_curves, experiment_title=title))
    curves = pd.concat(tables, ignore_index=True)

    styles, legend = _choose_styles(spec, curves.drop_duplicates("label"))
    has_bands = len(styles) <= _MAX_BANDS
    canvas, panels = make_panels(replace(spec, by=("panel",)), curves, sharex=True, height=1.5)
    for axes, rows in panels:
        axes.set_title(rows["panel"].iloc[0])
        axes.axhline(0, **style.ZERO)
        for label, curve in rows.groupby("label", sort=False):
            _draw_curve(axes, curve, styles[label], has_bands)
    canvas.supxlabel(_exposure_label(curves))
    canvas.supylabel(DELTA_LOGLIK_LABEL)
    style.add_legend(canvas, legend)

    sentences = ["The gain of snapshots from training, as means over seeds."]
    if len(panels) > 1:
        sentences.append("Each panel has its own scale.")
    if has_bands:
        sentences.append("Bands are 95% intervals over sentences and seeds.")
    else:
        sentences.append("The figure's table has 95% intervals over sentences and seeds.")
    return canvas, curves.drop(columns="of"), " ".join(sentences)


def _add_panel_titles(
    spec: PanelledFigure, curves: pd.DataFrame, experiment_title: str
) -> pd.DataFrame:
    # Each experiment has its own columns of groups, which stand before `label`.
    by = list(curves.columns[: curves.columns.get_loc("label")])
    if curves["predictor"].nunique() > 1:
        by.append("predictor")
    titles = []
    for group in name_groups(spec, curves, by):
        titles.append(", ".join(part for part in (experiment_title, group) if part))
    return curves.assign(panel=titles)


def _choose_styles(spec: PanelledFigure, models: pd.DataFrame) -> tuple[Styles, Styles]:
    """Return the style of each label's curve, and that of each entry in the legend.

    Many curves get a colour for their corpus and dashes for their architecture, if those two tell
    them all apart.
    """
    if len(models) <= _MAX_BANDS or models.duplicated(["corpus", "architecture"]).any():
        styles = style.line_styles(models["label"])
        return styles, {spec.look.name(label, "label"): styles[label] for label in styles}

    corpus_styles = style.line_styles(models["corpus"].unique())
    dashes = dict(zip(models["architecture"].unique(), cycle(_DASHES)))
    styles = {}
    for label, corpus, architecture in models[["label", "corpus", "architecture"]].to_numpy():
        styles[label] = corpus_styles[corpus] | {"ls": dashes[architecture], "ms": 2, "lw": 0.9}
    legend = {spec.look.name(corpus, "corpus"): corpus_styles[corpus] for corpus in corpus_styles}
    for architecture, dash in dashes.items():
        legend[architecture] = {"color": "k", "ls": dash}
    return styles, legend


def _draw_curve(axes: Any, curve: pd.DataFrame, line_style: dict[str, Any], has_band: bool) -> None:
    # Of the snapshots from before the language, the last is where its learning starts.
    curve = curve.drop_duplicates("tokens", keep="last")
    curve = curve.assign(effect=curve["estimate"], millions=curve["tokens"] / 1e6)
    if has_band:
        style.draw_band(axes, curve, "millions", line_style)
    else:
        axes.plot(curve["millions"], curve["effect"], **line_style)


def _exposure_label(curves: pd.DataFrame) -> str:
    languages = curves["of"].fillna("").unique()
    if len(languages) == 1 and languages[0]:
        return f"Tokens of {languages[0]} read (millions)"
    return "Tokens read (millions)"
