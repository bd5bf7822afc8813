"""A readable table as LaTeX, for a document that loads booktabs and longtable."""

from simreader.report.format_tables import ReportTable

_SPELT = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater"}
_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {each: f"\\text{name}{{}}" for each, name in (_SPELT | {"|": "bar"}).items()}
    | {each: f"{{{each}}}" for each in "[]*"}  # after a row's end, these would be its options
    | {'"': "''", "−": "$-$", "×": r"$\times$", "†": r"\dag{}", "‡": r"\ddag{}"}
)
_LONG = 45  # characters, from which a column's cells are wrapped


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def as_latex(table: ReportTable, caption: str) -> str:
    cells = table.cells
    is_long = [bool((cells[name].str.len() > _LONG).any()) for name in cells]
    wrapped = rf"p{{{0.42 / max(1, sum(is_long)):.2f}\linewidth}}"
    kinds = (
        wrapped if long else "r" if numeric else "l"
        for long, numeric in zip(is_long, table.numeric, strict=True)
    )
    header, *rows = (
        " & ".join(map(escape, row)) + r" \\" for row in [cells.columns, *cells.to_numpy()]
    )
    remarks = [caption, *table.formulas, *table.legend, *table.doubts[:3], *table.notes]
    sentences = (f"{each.rstrip('.')}." for each in remarks)
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        rf"\begin{{longtable}}{{{''.join(kinds) or 'l'}}}",
        rf"\caption{{{escape(' '.join(sentences))}}} \\",
        *(r"\toprule", header, r"\midrule", r"\endfirsthead"),
        *(r"\toprule", header, r"\midrule", r"\endhead"),
        *rows,
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"
