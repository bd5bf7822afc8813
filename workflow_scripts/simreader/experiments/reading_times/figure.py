"""A reading-time experiment's figure: the regressions' coefficients."""

import re

import pandas as pd

from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import style
from simreader.experiments.wording import response_unit

from .plan import BINARY, ReadingFigure


def draw(spec: ReadingFigure, main: pd.DataFrame) -> style.Drawing:
    read = {name: read_noted_table(path) for name, path in spec.fits}
    notes = next(iter(read.values()))[1]
    fits = pd.concat([table.assign(fit=n) for n, (table, _) in read.items()], ignore_index=True)
    fits["label"] = fits.reindex(columns=["label"])["label"].astype(object).fillna("all models")
    units = {name: response_unit(table["formula"].iloc[0]) for name, (table, _) in read.items()}
    if BINARY in notes:
        units = {name: unit.replace("ms", "Share of 1s") for name, unit in units.items()}
    fits = style.ordered(fits)
    names = {label: spec.look.name(label, "label") for label in fits["label"]}
    if "model" in fits and (fits.groupby("label")["model"].nunique() > 1).any():
        fits["label"] = (
            fits["label"].astype(str) + " " + fits["model"].str.extract(r"(seed\d+)")[0].fillna("")
        )
        models = fits["model"].map(lambda model: spec.look.name(model, "model"))
        names = dict(zip(fits["label"], models, strict=True))
    others = [name for name in spec.by if name not in ("label", "model") and name in fits]
    fits["rows"] = [
        spec.look.phrases(dict(zip(others, row, strict=True))) for row in fits[others].to_numpy()
    ]
    fits = fits[fits["term"].notna() & (fits["term"] != "(Intercept)")]
    measures = [name for name in ("estimate", "se", "t", "p", "chisq", "chisq_p") if name in fits]
    wide = style.side_by_side(fits, [*others, "fit", "term"], "label", measures)
    write_table(spec.table("side-by-side"), wide, notes)
    if fits.empty:
        return None

    terms, groups = list(fits["term"].unique()), list(fits["rows"].unique())
    styles = style.line_styles(fits["label"].unique())
    offsets = style.offsets(styles)
    height, sharex = 0.5 + 0.28 * len(terms), len(set(units.values())) == 1 or "col"
    canvas, grid = style.panels(len(groups), len(read), height, sharex=sharex, sharey=True)
    for (group, fit, label), points in fits.groupby(["rows", "fit", "label"], sort=False):
        axes = grid[groups.index(group), list(read).index(fit)]
        places = points["term"].map(terms.index) + offsets[label]
        margin = points["ci_high"] - points["estimate"]
        axes.errorbar(points["estimate"], places, xerr=margin, ls="", **styles[label])
        axes.set_title(f"{group}\n{fit}".strip())
    for axes in grid.flat:
        axes.axvline(0, **style.ZERO)
        axes.set_yticks(range(len(terms)), [spec.look.term(each) for each in terms])
        axes.set_ylim(len(terms) - 0.5, -0.5)
    for axes, (name, unit) in zip(grid[-1], units.items(), strict=True):
        is_scaled = fits.loc[fits["fit"] == name, "term"].isin(spec.scaled).all()
        axes.set_xlabel(
            f"{unit} for one {'standard deviation' if is_scaled else 'unit of the term'}"
        )
    style.add_legend(canvas, {names[label]: look for label, look in styles.items()})
    shown = fits[["label", *others, "fit", "term", "estimate", "ci_low", "ci_high", "converged"]]
    scaled = [
        name for name in spec.scaled if any(name in re.findall(r"\w+", term) for term in terms)
    ]
    caption = "Fixed effects, with 95% intervals."
    caption += f" Z-scored: {', '.join(scaled)}." * bool(scaled)
    caption += " Not all fits converged." * (not fits["converged"].all())
    caption += (
        " Some estimates may mislead: see the fits' warnings."
        * fits["warning"].notna().any().item()
    )
    return canvas, shown, caption
