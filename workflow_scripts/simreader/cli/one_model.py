"""What `score` and `predict` share: their options, the model that they load, and their output."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from simreader.core import Frozen, SimreaderError

if TYPE_CHECKING:
    import pandas as pd

    from simreader.api import Model
    from simreader.sheets.items import Item
    from simreader.sheets.sheet import Layout, Sheet

_HUGGING_FACE = "hf:"
TABLE_PANEL = "The table"
MODEL_PANEL = "The model"
ADAPTATION_PANEL = "Adaptation"


def _column_option(name: str, about: str) -> object:
    return Option(name, metavar="COLUMN", help=about, rich_help_panel=TABLE_PANEL)


def _model_option(about: str, *names: str) -> object:
    return Option(*names, help=about, rich_help_panel=MODEL_PANEL)


ModelArgument = Annotated[Path, Argument(help="A model's folder or archive, or hf:NAME.")]
Out = Annotated[
    Path | None, Option(help="A new .xlsx, .csv or .tsv file. Without it, TSV is printed.")
]
Sentences = Annotated[
    list[str] | None,
    _column_option("--sentence", "The sentences. Repeat it if each condition has a column."),
]
Targets = Annotated[
    list[str] | None, _column_option("--target", "Each target, as a word or as its number.")
]
Context = Annotated[str | None, _column_option("--context", "What is read before each sentence.")]
Parts = Annotated[
    list[str] | None,
    _column_option("--part", "Repeat it for each column into which the sentences are cut up."),
]
Tab = Annotated[
    str | None, Option("--sheet", help="A workbook's sheet, by name.", rich_help_panel=TABLE_PANEL)
]
Encoding = Annotated[
    str | None, Option(help="That of a text file, if it is not UTF-8.", rich_help_panel=TABLE_PANEL)
]
SpaceCorrection = Annotated[
    bool | None,
    _model_option(
        "With hf:NAME, a word's end counts with that word, as in a study. For plain sums, give "
        "--no-space-correction.",
        "--space-correction/--no-space-correction",
    ),
]
StartToken = Annotated[
    str | None, _model_option("With hf:NAME, the token that each sentence follows.")
]
Revision = Annotated[str, _model_option("With hf:NAME, a branch, tag or commit.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], _model_option("Where to run.")]
Language = Annotated[
    str | None, _model_option("The file's language, for a model with separate entries.")
]
AdaptTo = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="With --adapt, learn from this file first, and from nothing after it.",
        rich_help_panel=ADAPTATION_PANEL,
    ),
]


class ModelChoice(Frozen):
    """The model that a command names, with the options for loading it."""

    name: Path
    space_correction: bool | None
    start_token: str | None
    revision: str
    device: str
    language: str | None

    def __post_init__(self) -> None:
        has_options = self.space_correction is not None or self.start_token
        if not self.is_from_hugging_face and (has_options or self.revision != "main"):
            raise SimreaderError(
                "--start-token, --revision or --space-correction is for a model given as hf:NAME."
            )

    @property
    def is_from_hugging_face(self) -> bool:
        """Say whether the model is given as hf:NAME."""
        return str(self.name).startswith(_HUGGING_FACE)

    def load(self) -> "Model":
        """Load the model, and print the notes on its training."""
        from simreader import api
        from simreader.core.model_archive import as_model_folder
        from simreader.models.record import ModelRecord

        if self.is_from_hugging_face:
            return api.load_huggingface(
                str(self.name).removeprefix(_HUGGING_FACE),
                space_correction=self.space_correction is not False,
                device=self.device,
                revision=self.revision,
                start_token=self.start_token,
            )
        if not self.name.exists():
            raise SimreaderError(
                f"No model is at {self.name}. For one from Hugging Face, write hf:{self.name}."
            )
        with as_model_folder(self.name) as folder:
            model = api.load_model(folder, device=self.device, language=self.language)
            record = ModelRecord.load(folder)
        for note in record.notes:
            print(f"simreader: about this model's training: {note}", file=sys.stderr)
        return model


def read_primes(path: Path, layout: "Layout", encoding: str | None) -> list["Item"]:
    """Read the file to adapt to. A table's sentences have the heading that the tested ones have."""
    from simreader.sheets import reading
    from simreader.sheets.items import find_items
    from simreader.sheets.sheet import Layout

    has_same_heading = len(layout.sentences) == 1 and reading.is_table(path, encoding)
    headings = layout.sentences if has_same_heading else ()
    layout = Layout(sentences=headings, keep_brackets=layout.keep_brackets)
    return find_items(reading.read_file(path, layout, encoding=encoding), layout, by_word=True)


def table_to_extend(sheet: "Sheet", out: Path | None) -> "pd.DataFrame":
    """Return the user's table with numbers as numbers for a workbook, and else as it was typed."""
    from simreader.sheets.writing import is_workbook_name

    return sheet.typed_table() if out and is_workbook_name(out) else sheet.table


def deliver(table: "pd.DataFrame", source: "Sheet", out: Path | None) -> None:
    """Write a table to the file that the user has named, or else print it."""
    from simreader.sheets import writing

    if out is None:
        writing.write_text(sys.stdout.buffer, table)
        return
    writing.write_file(out, table, source)
    print(f"Wrote {len(table):,} {'row' if len(table) == 1 else 'rows'} to {out}.")
