"""Writes a formatted table as LaTeX, for a document that loads booktabs and longtable."""

from collections.abc import Iterator, Sequence

from simreader.report import widths
from simreader.report.shown_tables import Column, ReportTable, RowGroup

_ESCAPES = str.maketrans(
    {
        "&": r"\&",
        "%": r"\%",
        "$": r"\$",
        "#": r"\#",
        "_": r"\_",
        "{": r"\{",
        "}": r"\}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "−": "$-$",
        "×": r"$\times$",
        "∞": r"$\infty$",
        "Δ": r"$\Delta$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        # After a row's end, these three would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_MOST_DOUBTS = 3  # in the note under a table
_SETTINGS = (
    r"\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}",
    r"\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt}\setlength{\LTpost}{4pt}\sloppy",
)


def as_latex(table: ReportTable, title: str) -> str:
    """Return a `longtable` as wide as the text, with a note. A wider one is continued below."""
    lines = [r"% Needs \usepackage{booktabs,longtable}", r"\begingroup", *_SETTINGS]
    columns = table.columns or [Column(heading="Nothing", cells=[])]
    for position, part in enumerate(widths.parts_of(columns, widths.LATEX_LINE)):
        if position == 0:
            lines += _longtable(part, table.groups, rf"\caption{{{_escape(title)}}}")
        else:
            # Each `longtable` takes a number, and a caption with [] is in no list of tables.
            lines.append(r"\addtocounter{table}{-1}")
            lines += _longtable(part, table.groups, rf"\caption[]{{{_escape(title)} (continued)}}")
    if remarks := " ".join([*table.doubts[:_MOST_DOUBTS], *table.remarks]):
        lines.append(rf"\noindent\raggedright\textit{{Note.}} {_escape_prose(remarks)}\par")
    return "\n".join([*lines, r"\endgroup", r"\bigskip", ""])


def _longtable(
    columns: Sequence[Column], groups: dict[int, RowGroup], caption: str
) -> Iterator[str]:
    types = []
    headings = []
    cells_by_column = []
    for column, width in zip(columns, widths.widths_of(columns, widths.LATEX_LINE), strict=True):
        cells = [_escape(cell) for cell in column.cells]
        side = "r" if column.is_numeric else "l"
        if round(width, 6) < round(widths.unwrapped_width(column), 6):
            types.append(rf"p{{{width / widths.LATEX_LINE:.3f}\linewidth}}")
            cells = [rf"\raggedright {cell}" if cell else "" for cell in cells]
        else:
            types.append(side)
        headings.append(_heading(column.heading, width, side))
        cells_by_column.append(cells)

    head = [r"\toprule", _row(headings), r"\midrule"]
    yield rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{''.join(types)}@{{}}}}"
    yield from [rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead"]
    for place, row in enumerate(zip(*cells_by_column, strict=True)):
        if place in groups:
            yield _group_row(groups[place], len(columns), is_first=place == 0)
        yield _row(row)
    yield from [r"\bottomrule", r"\end{longtable}"]


def _heading(text: str, width: float, side: str) -> str:
    lines = [_escape(line) for line in widths.wrapped(text, width)]
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _group_row(group: RowGroup, column_count: int, is_first: bool) -> str:
    """Return a row across the whole table, which takes no part in the widths of its columns."""
    text = rf"\textbf{{{_escape_prose(group.heading)}}} {_escape_prose(group.remark)}"
    box = rf"\rlap{{\parbox[t]{{\linewidth}}{{\raggedright {text}\strut}}}}"
    space = "" if is_first else "\\addlinespace\n"
    return rf"{space}\multicolumn{{{column_count}}}{{@{{}}l}}{{{box}}} \\*"


def _row(cells: Sequence[str]) -> str:
    # In a cell that is set ragged, \\ would only end a line.
    end = r"\tabularnewline" if cells[-1].startswith(r"\raggedright") else r"\\"
    return f"{' & '.join(cells)} {end}"


def _escape_prose(text: str) -> str:
    """Escape a text, and set what stands between backticks as code."""
    parts = []
    for position, part in enumerate(text.split("`")):
        is_code = position % 2 == 1
        parts.append(rf"\texttt{{{_escape(part)}}}" if is_code else _escape(part))
    return "".join(parts)


def _escape(text: str) -> str:
    words = []
    for word in text.replace("\n", " ").replace("\t", " ").split(" "):
        pieces = [piece.translate(_ESCAPES) for piece in widths.pieces_of(word)]
        words.append(r"\allowbreak{}".join(pieces))
    return " ".join(words)
