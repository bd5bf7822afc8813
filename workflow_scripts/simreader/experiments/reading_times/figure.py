"""A reading-time experiment's main figure: the regressions' coefficients."""

import re
import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.core import Frozen
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import style
from simreader.figures.units import coefficient_unit

from .panels import name_groups, panels_across
from .specs import ReadingFigure

_MAX_COLOURS = 8  # More models than this cannot be told apart by their colours.
_STATISTICS = ("estimate", "se", "t", "p", "chisq", "chisq_p")
_GROUP_TITLE = "group title"  # a working column, whose name no formula could use


class _Arrangement(Frozen):
    """Either the terms run down the axis and the models have colours, or the other way round."""

    tick_column: str
    tick_names: dict[str, str]  # by that column's values, from the top down
    colour_column: str
    colour_names: dict[str, str]
    inches_per_tick: float


def draw(spec: ReadingFigure, main_fit: pd.DataFrame) -> style.Drawing:
    """Draw the fixed effects of each of `spec.fits`, and write them side by side as a table."""
    estimates, notes = _read_fits(spec)
    estimates, model_names = _name_models(spec, estimates)
    group_columns = _group_columns(spec, estimates)
    estimates[_GROUP_TITLE] = name_groups(spec, estimates, group_columns)
    estimates = estimates[estimates["term"].notna() & (estimates["term"] != "(Intercept)")]

    statistics = [statistic for statistic in _STATISTICS if statistic in estimates]
    wide_table = style.side_by_side(estimates, [*group_columns, "fit", "term"], "label", statistics)
    write_table(spec.table("side-by-side"), wide_table, notes)
    if estimates.empty:
        return None

    term_names = {term: spec.look.term(term) for term in estimates["term"]}
    is_model_term = estimates["term"].map(lambda term: bool(_names_in(term) & set(spec.scored)))
    is_crowded = estimates["label"].nunique() > _MAX_COLOURS and bool(is_model_term.any())
    if is_crowded:
        estimates = estimates[is_model_term]
        arrangement = _Arrangement(
            tick_column="label",
            tick_names={label: model_names[label] for label in estimates["label"]},
            colour_column="term",
            colour_names=term_names,
            inches_per_tick=0.15,
        )
    else:
        arrangement = _Arrangement(
            tick_column="term",
            tick_names=term_names,
            colour_column="label",
            colour_names=model_names,
            inches_per_tick=0.28,
        )
    canvas = _draw_panels(spec, estimates, arrangement)
    shown_columns = ["fit", "term", "estimate", "ci_low", "ci_high", "converged"]
    shown = estimates[["label", *group_columns, *shown_columns]]
    return canvas, shown, _caption(spec, estimates, is_crowded)


def _read_fits(spec: ReadingFigure) -> tuple[pd.DataFrame, list[str]]:
    """Return all the fits' rows, with each fit's title in `fit`, and the first table's notes."""
    tables = []
    notes_of_fits = []
    for title, path in spec.fits:
        table, notes = read_noted_table(path, spec.labels)
        tables.append(table.assign(fit=title))
        notes_of_fits.append(notes)
    estimates = pd.concat(tables, ignore_index=True)
    # A formula that compares the models fits them all at once, and its table has no labels.
    labels = estimates.reindex(columns=["label"])["label"]
    estimates["label"] = labels.astype(object).fillna("all models")
    estimates["unit"] = [coefficient_unit(row) for _, row in estimates.iterrows()]
    return style.ordered(estimates), notes_of_fits[0]


def _name_models(
    spec: ReadingFigure, estimates: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the rows with a `label` for each set of points, and the name of each label."""
    if "model" in estimates and (estimates.groupby("label")["model"].nunique() > 1).any():
        # The study has asked for each seed's own fit.
        names = estimates["model"].map(lambda model: spec.look.name(model, "model"))
        return estimates.assign(label=names), {name: name for name in names}
    return estimates, {label: spec.look.name(label, "label") for label in estimates["label"]}


def _group_columns(spec: ReadingFigure, estimates: pd.DataFrame) -> list[str]:
    """Return the columns that set fits apart, other than those that name the model."""
    columns = []
    for name in spec.by:
        # A column of the user's can have the name of one of a fit's own, such as `family`.
        column = f"by_{name}" if f"by_{name}" in estimates else name
        if column in estimates and column not in ("label", "model"):
            columns.append(column)
    return columns


def _names_in(term: str) -> set[str]:
    """Return the words in R's name for a coefficient, such as both in `surprisal:length`."""
    return set(re.findall(r"\w+", term))


def _draw_panels(spec: ReadingFigure, estimates: pd.DataFrame, arrangement: _Arrangement) -> Canvas:
    """Draw a panel for each group and fit, with a group's fits next to each other."""
    tick_names = list(arrangement.tick_names.values())
    styles = style.line_styles(estimates[arrangement.colour_column].unique())
    groups = estimates[_GROUP_TITLE].unique()
    places = [(group, title) for group in groups for title, _ in spec.fits]
    has_several_fits = len(spec.fits) > 1
    across = len(spec.fits) if has_several_fits else panels_across(len(groups))
    has_one_unit = estimates["unit"].nunique() == 1
    has_long_ticks = max(map(len, tick_names)) > 35
    canvas, panels = style.wrapped_panels(
        len(places),
        across,
        height=0.5 + arrangement.inches_per_tick * len(tick_names),
        width=9.0 if has_long_ticks else None,
        sharex=has_one_unit,
        sharey=True,
    )
    label_width = (60 if has_long_ticks else 80) // min(across, len(places))

    for (group, title), rows in estimates.groupby([_GROUP_TITLE, "fit"], sort=False):
        place = places.index((group, title))
        axes = panels[place]
        _draw_estimates(axes, rows, arrangement, styles)
        shown_title = title if has_several_fits or not group else ""
        axes.set_title(f"{group}\n{shown_title}".strip())
        is_lowest = place >= len(places) - across
        if is_lowest or not has_one_unit:
            axes.set_xlabel(textwrap.fill(_axis_label(spec, rows), label_width))
    for axes in panels:
        axes.axvline(0, **style.ZERO)
        axes.set_yticks(range(len(tick_names)), tick_names)
        axes.set_ylim(len(tick_names) - 0.5, -0.5)
    legend = {arrangement.colour_names[level]: line_style for level, line_style in styles.items()}
    style.add_legend(canvas, legend)
    return canvas


def _draw_estimates(
    axes: Any, rows: pd.DataFrame, arrangement: _Arrangement, styles: dict[str, dict[str, Any]]
) -> None:
    ticks = list(arrangement.tick_names)
    offsets = style.offsets(styles)
    for level, points in rows.groupby(arrangement.colour_column, sort=False):
        heights = points[arrangement.tick_column].map(ticks.index) + offsets[level]
        margins = points["ci_high"] - points["estimate"]
        axes.errorbar(points["estimate"], heights, xerr=margins, ls="", **styles[level])


def _axis_label(spec: ReadingFigure, rows: pd.DataFrame) -> str:
    is_z_scored = rows["term"].isin(spec.scaled).all()
    step = "standard deviation" if is_z_scored else "unit of the term"
    return f"{rows['unit'].iloc[0]} for one {step}"


def _caption(spec: ReadingFigure, estimates: pd.DataFrame, is_crowded: bool) -> str:
    sentences = ["Fixed effects, with 95% intervals."]
    if is_crowded:
        sentences.append("Only the models' own terms are drawn, and the fit's table has all.")
    if "seeds" in estimates and (estimates["seeds"] > 1).any():
        sentences.append("Each point is a group's mean over its seeds.")
    drawn_names = {name for term in estimates["term"] for name in _names_in(term)}
    if z_scored := [predictor for predictor in spec.scaled if predictor in drawn_names]:
        sentences.append(f"Z-scored: {', '.join(z_scored)}.")
    if not estimates["converged"].all():
        sentences.append("Not all fits converged.")
    if estimates["warning"].notna().any():
        sentences.append("Some estimates may mislead: see the fits' warnings.")
    return " ".join(sentences)
