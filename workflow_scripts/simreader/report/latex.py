"""Writes a formatted table as LaTeX, for a document that loads booktabs and longtable."""

from collections.abc import Iterable

from simreader.report.format_tables import ReportTable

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
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        # After a row's end, these three would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_LONGEST_UNWRAPPED = 45  # characters in a cell
_WIDTH_OF_WRAPPED = 0.42  # the share of a line that all wrapped columns have together
_MOST_DOUBTS = 3  # in a caption


def as_latex(table: ReportTable, title: str) -> str:
    """Return a `longtable`, whose caption has the title and the remarks on the table."""
    head = [r"\toprule", _row(table.cells.columns), r"\midrule"]
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        rf"\begin{{longtable}}{{{_column_types(table)}}}",
        rf"\caption{{{_escape(_caption(table, title))}}} \\",
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        *(_row(cells) for cells in table.cells.to_numpy()),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _column_types(table: ReportTable) -> str:
    cells = table.cells
    wrapped = [name for name in cells if (cells[name].str.len() > _LONGEST_UNWRAPPED).any()]
    types = []
    for name, is_numeric in zip(cells.columns, table.numeric, strict=True):
        if name in wrapped:
            types.append(rf"p{{{_WIDTH_OF_WRAPPED / len(wrapped):.2f}\linewidth}}")
        else:
            types.append("r" if is_numeric else "l")
    return "".join(types) or "l"  # LaTeX refuses a table without columns.


def _caption(table: ReportTable, title: str) -> str:
    remarks = [title, *table.formulas, *table.legend, *table.doubts[:_MOST_DOUBTS], *table.notes]
    return " ".join(f"{remark.rstrip('.')}." for remark in remarks)


def _row(cells: Iterable[str]) -> str:
    return " & ".join(_escape(cell) for cell in cells) + r" \\"


def _escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)
