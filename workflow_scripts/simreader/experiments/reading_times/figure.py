"""A reading-time experiment's figure: the regressions' coefficients."""

import re
import textwrap

import pandas as pd

from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import style
from simreader.figures.units import coefficient_unit

from .specs import ReadingFigure

_MOST_MODELS = 8  # that colours can tell apart


def draw(spec: ReadingFigure, main: pd.DataFrame) -> style.Drawing:
    read = {name: read_noted_table(path, spec.labels) for name, path in spec.fits}
    notes = next(iter(read.values()))[1]
    fits = pd.concat([table.assign(fit=n) for n, (table, _) in read.items()], ignore_index=True)
    fits["label"] = fits.reindex(columns=["label"])["label"].astype(object).fillna("all models")
    fits["unit"] = [coefficient_unit(row) for _, row in fits.iterrows()]
    fits = style.ordered(fits)
    names = {label: spec.look.name(label, "label") for label in fits["label"]}
    if "model" in fits and (fits.groupby("label")["model"].nunique() > 1).any():
        # The study has asked for each seed's own fit.
        models = fits["model"].map(lambda model: spec.look.name(model, "model"))
        fits["label"], names = models, dict(zip(models, models, strict=True))
    # A column of the user's can have the name of one of a fit's own, such as `family`.
    by = [f"by_{name}" if f"by_{name}" in fits else name for name in spec.by]
    others = [name for name in by if name not in ("label", "model") and name in fits]
    fits["rows"] = [
        spec.look.phrases(dict(zip(others, row, strict=True))) for row in fits[others].to_numpy()
    ]
    fits = fits[fits["term"].notna() & (fits["term"] != "(Intercept)")]
    measures = [name for name in ("estimate", "se", "t", "p", "chisq", "chisq_p") if name in fits]
    wide = style.side_by_side(fits, [*others, "fit", "term"], "label", measures)
    write_table(spec.table("side-by-side"), wide, notes)
    if fits.empty:
        return None

    terms = {term: spec.look.term(term) for term in fits["term"]}
    down, lines, colour, legend, spacing = "term", terms, "label", names, 0.28
    own = fits["term"].map(lambda term: bool({*re.findall(r"\w+", term)} & {*spec.scored}))
    if is_crowded := fits["label"].nunique() > _MOST_MODELS and bool(own.any()):
        fits = fits[own]
        lines = {label: names[label] for label in fits["label"]}
        down, colour, legend, spacing = "label", "term", terms, 0.15
    styles = style.line_styles(fits[colour].unique())
    offsets, groups = style.offsets(styles), fits["rows"].unique()
    places = [(group, fit) for group in groups for fit in read]
    across = len(read) if len(read) > 1 else 2 if len(groups) == 4 else 3
    height, sharex = 0.5 + spacing * len(lines), fits["unit"].nunique() == 1
    width = 9.0 if max(map(len, lines.values())) > 35 else None
    canvas, panels = style.wrapped_panels(
        len(places), across, height=height, width=width, sharex=sharex, sharey=True
    )
    for (group, fit), panel in fits.groupby(["rows", "fit"], sort=False):
        axes = panels[place := places.index((group, fit))]
        for label, points in panel.groupby(colour, sort=False):
            heights = points[down].map([*lines].index) + offsets[label]
            margin = points["ci_high"] - points["estimate"]
            axes.errorbar(points["estimate"], heights, xerr=margin, ls="", **styles[label])
        axes.set_title(f"{group}\n{fit * (len(read) > 1 or not group)}".strip())
        if not sharex or place >= len(places) - across:
            is_scaled = panel["term"].isin(spec.scaled).all()
            step = "standard deviation" if is_scaled else "unit of the term"
            room = (60 if width else 80) // min(across, len(places))
            axes.set_xlabel(textwrap.fill(f"{panel['unit'].iloc[0]} for one {step}", room))
    for axes in panels:
        axes.axvline(0, **style.ZERO)
        axes.set_yticks(range(len(lines)), [*lines.values()])
        axes.set_ylim(len(lines) - 0.5, -0.5)
    style.add_legend(canvas, {legend[label]: look for label, look in styles.items()})
    shown = fits[["label", *others, "fit", "term", "estimate", "ci_low", "ci_high", "converged"]]
    drawn = re.findall(r"\w+", " ".join(fits["term"].unique()))
    scaled = [name for name in spec.scaled if name in drawn]
    caption = "Fixed effects, with 95% intervals."
    caption += " Only the models' own terms are drawn, and the fit's table has all." * is_crowded
    if "seeds" in fits and (fits["seeds"] > 1).any():
        caption += " Each point is a group's mean over its seeds."
    caption += f" Z-scored: {', '.join(scaled)}." * bool(scaled)
    caption += " Not all fits converged." * (not fits["converged"].all())
    caption += (
        " Some estimates may mislead: see the fits' warnings."
        * fits["warning"].notna().any().item()
    )
    return canvas, shown, caption
