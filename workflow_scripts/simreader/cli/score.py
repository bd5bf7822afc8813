"""`simreader score` has one model read a file of sentences, through the Python interface."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from simreader.core import SimreaderError

if TYPE_CHECKING:
    from simreader.api import Model

_HUGGING_FACE = "hf:"


def score(
    model: Annotated[Path, Argument(help="A model's folder or archive, or hf:NAME.")],
    file: Annotated[Path, Argument(help="One sentence a line, in UTF-8.")],
    adapt: Annotated[
        float | None,
        Option(metavar="RATE", help="Learn from each sentence after scoring it."),
    ] = None,
    carry_gradients: Annotated[
        bool,
        Option("--carry-gradients", help="Never clear gradients, like neural-complexity 1.x."),
    ] = False,
    pretokenized: Annotated[
        bool, Option("--pretokenized", help="Take each word as one token, as it stands.")
    ] = False,
    space_correction: Annotated[
        bool,
        Option("--space-correction", help="With hf:NAME, count a word's end with that word."),
    ] = False,
    start_token: Annotated[
        str | None, Option(help="With hf:NAME, the token that each sentence follows.")
    ] = None,
    revision: Annotated[str, Option(help="With hf:NAME, a branch, tag or commit.")] = "main",
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to run.")] = "auto",
    language: Annotated[
        str | None, Option(help="The file's language, for a model with separate entries.")
    ] = None,
) -> None:
    """Print each word's surprisal, entropy and entropy reduction as TSV, in bits."""
    is_from_hugging_face = str(model).startswith(_HUGGING_FACE)
    if carry_gradients and adapt is None:
        raise SimreaderError("--carry-gradients needs --adapt RATE.")
    if not is_from_hugging_face and (space_correction or start_token or revision != "main"):
        raise SimreaderError(
            "--start-token, --revision or --space-correction is for a model given as hf:NAME."
        )
    from simreader import api

    sentences = api.read_sentences(file)
    if is_from_hugging_face:
        reader = api.load_huggingface(
            str(model).removeprefix(_HUGGING_FACE),
            space_correction=space_correction,
            device=device,
            revision=revision,
            start_token=start_token,
        )
    else:
        reader = _load_and_print_notes(model, device, language)
    table = api.adapt(
        reader,
        sentences,
        rate=adapt or 0.0,
        carry_gradients=carry_gradients,
        pretokenized=pretokenized,
    )
    table.to_csv(sys.stdout.buffer, sep="\t", index=False, float_format="%.6f", lineterminator="\n")


def _load_and_print_notes(model: Path, device: str, language: str | None) -> "Model":
    from simreader import api
    from simreader.core.model_archive import as_model_folder
    from simreader.models.record import ModelRecord

    with as_model_folder(model) as folder:
        reader = api.load_model(folder, device=device, language=language)
        record = ModelRecord.load(folder)
    for note in record.notes:
        print(f"simreader: about this model's training: {note}", file=sys.stderr)
    return reader
