"""`simreader predict` has one model complete the frames of a table or a text file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simreader.cli import one_model as options
from simreader.core import SimreaderError


def predict(
    model: options.ModelArgument,
    file: Annotated[Path, Argument(help="A table, or a text file with one frame a line.")],
    out: options.Out = None,
    top: Annotated[int, Option(min=1, help="How many words to give for each frame.")] = 10,
    sentence: options.Sentences = None,
    target: options.Targets = None,
    context: options.Context = None,
    part: options.Parts = None,
    sheet: options.Tab = None,
    encoding: options.Encoding = None,
    adapt: Annotated[
        float | None,
        Option(
            metavar="RATE",
            help="The learning rate for --adapt-to.",
            rich_help_panel=options.ADAPTATION_PANEL,
        ),
    ] = None,
    adapt_to: options.AdaptTo = None,
    space_correction: options.SpaceCorrection = None,
    start_token: options.StartToken = None,
    revision: options.Revision = "main",
    device: options.Device = "auto",
    language: options.Language = None,
) -> None:
    """Give the likeliest whole words to come next in each frame, with their probabilities."""
    if (adapt is None) != (adapt_to is None):
        raise SimreaderError("Give both --adapt RATE and --adapt-to FILE, or neither.")
    choice = options.ModelChoice(
        name=model,
        space_correction=space_correction,
        start_token=start_token,
        revision=revision,
        device=device,
        language=language,
    )
    from simreader.sheets import items, reading, writing
    from simreader.sheets.sheet import Layout

    # The user's files are checked first, since a model can take minutes to download.
    if out:
        writing.check_destination(out)
    layout = Layout(
        sentences=tuple(sentence or ()),
        parts=tuple(part or ()),
        targets=tuple(target or ()),
        context=context,
    )
    source = reading.read_file(file, layout, tab=sheet, encoding=encoding)
    frames = items.find_frames(source, layout)
    primes = options.read_primes(adapt_to, layout, encoding) if adapt_to else None

    from simreader.sheets import next_words, scores

    scoring = scores.Scoring(rate=adapt or 0.0)
    reader = choice.load()
    if primes is not None:
        reader = scores.adapt_to(reader, primes, scoring)
    table = options.table_to_extend(source, out)
    options.deliver(next_words.predict_sheet(reader, source, table, frames, top), source, out)
