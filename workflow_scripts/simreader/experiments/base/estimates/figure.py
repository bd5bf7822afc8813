"""An experiment's first figure draws the estimates that its findings state."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Role
from simreader.experiments.base.estimates.reading import Answer, answers_in
from simreader.figures import theme
from simreader.figures.labels import Look, capitalised
from simreader.figures.numbers import format_number
from simreader.figures.plotting import Drawing
from simreader.figures.specs import Figure

_MOST_QUESTIONS = 8
_MOST_ROWS = 40  # in all, which fill a page
_WIDTH = 7.0  # in inches, as are the heights
_HEIGHT_OF_ROW = 0.2
_HEIGHT_OF_HEADINGS = 0.75  # a panel's title and axis
_NAME_LINE = 44  # characters
_PLANTED_COLOUR = "#D55E00"
_SIGNS = {"positive": "above 0", "negative": "below 0"}


def draw(spec: Figure, estimates: pd.DataFrame) -> Drawing:
    """Draw a panel for each finding, with a point, an interval and their numbers for each row."""
    is_wanted = estimates["role"].eq(Role.FINDING) | estimates["planted"].notna()
    drawable = estimates[is_wanted & estimates["estimate"].notna()]
    answers = _answers_to_draw(list(answers_in(drawable)))
    if not answers:
        return None
    room = _rows_for_each(answers)
    names = [_names_of_rows(answer, spec.look)[:room] for answer in answers]
    line_counts = [len(rows) * max(name.count("\n") + 1 for name in rows) ** 0.7 for rows in names]
    height = _HEIGHT_OF_ROW * sum(line_counts) + _HEIGHT_OF_HEADINGS * len(answers) + 0.3
    canvas = Canvas(figsize=(_WIDTH, height), layout="constrained")
    grid = canvas.subplots(len(answers), 1, squeeze=False, height_ratios=line_counts)
    for axes, answer, names_of_rows in zip(grid.flat, answers, names, strict=True):
        _draw_answer(axes, answer, names_of_rows)

    shown = pd.concat(answer.rows.head(room) for answer in answers)
    return canvas, shown.dropna(axis=1, how="all"), _caption(shown, len(drawable) - len(shown))


def _answers_to_draw(answers: list[Answer]) -> list[Answer]:
    """Return the answers in their order. If they are too many, those with a clear effect stay."""
    is_unclear = [not answer.rows["verdict"].isin(CLEAR_VERDICTS).any() for answer in answers]
    places = sorted(range(len(answers)), key=lambda place: is_unclear[place])
    return [answers[place] for place in sorted(places[:_MOST_QUESTIONS])]


def _rows_for_each(answers: list[Answer]) -> int:
    """Return how many of each answer's rows there is room for."""
    room = _MOST_ROWS
    while sum(min(len(answer.rows), room) for answer in answers) > _MOST_ROWS:
        room -= 1
    return room


def _names_of_rows(answer: Answer, look: Look) -> list[str]:
    names = []
    for levels, has_learned in zip(answer.levels, answer.rows["learned"], strict=True):
        name = capitalised(look.phrases(levels)) or "All"
        if pd.notna(has_learned) and not has_learned:
            name += " (not learned)"
        names.append(textwrap.fill(name, _NAME_LINE))
    return names


def _draw_answer(axes: Any, answer: Answer, names: list[str]) -> None:
    rows = answer.rows.head(len(names))
    for place, row in enumerate(rows.to_dict("records")):
        axes.plot([row["null"]] * 2, [place - 0.5, place + 0.5], **theme.ZERO)
        axes.plot([row["ci_low"], row["ci_high"]], [place] * 2, color="k", linewidth=1)
        face = "k" if row["verdict"] in CLEAR_VERDICTS else "w"
        axes.plot(row["estimate"], place, "o", color="k", markerfacecolor=face, markersize=4)
        if pd.notna(row["planted"]) and row["planted"] not in _SIGNS:
            axes.plot(float(row["planted"]), place, "|", color=_PLANTED_COLOUR, markersize=9)
        axes.annotate(
            _numbers(row),
            xy=(1, place),
            xycoords=axes.get_yaxis_transform(),
            xytext=(6, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.set_title(capitalised(answer.question), loc="left")
    axes.set_xlabel(answer.unit.replace("`", ""))


def _numbers(row: dict[Any, Any]) -> str:
    text = format_number(row["estimate"])
    if pd.notna(row["ci_low"]):
        text += f" [{format_number(row['ci_low'])}, {format_number(row['ci_high'])}]"
    if pd.notna(row["planted"]):
        truth = _SIGNS.get(row["planted"]) or format_number(float(row["planted"]))
        text += f"; planted {truth}"
    return text


def _caption(shown: pd.DataFrame, omitted: int) -> str:
    caption = (
        "Points are the estimates that the findings state, and lines are their 95% intervals. "
        "A point is filled if it is clearly apart from the grey line, which marks no effect."
    )
    planted = shown["planted"].dropna()
    if len(planted):
        caption += " A planted effect was built into the generated data."
    if not planted.isin(_SIGNS).all():
        caption += " Red strokes mark its size."
    if omitted:
        caption += f" The table of estimates has {omitted} more."
    return caption
