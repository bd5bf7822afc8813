"""`simreader score` has one model read a table or a file of sentences."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simreader.cli import one_model as options
from simreader.cli.one_model import ADAPTATION_PANEL, MODEL_PANEL, TABLE_PANEL
from simreader.core import SimreaderError


def score(
    model: options.ModelArgument,
    file: Annotated[Path, Argument(help="A table, or a text file with one sentence a line.")],
    out: options.Out = None,
    by_word: Annotated[
        bool, Option("--by-word", help="Give a row for each word, even if there are targets.")
    ] = False,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Give only this measure, such as surprisal. Repeat it for more."
        ),
    ] = None,
    frequency: Annotated[
        str | None,
        Option(metavar="NORMS", help="A language such as en, or a table of word frequencies."),
    ] = None,
    sentence: options.Sentences = None,
    target: options.Targets = None,
    context: options.Context = None,
    part: options.Parts = None,
    sheet: options.Tab = None,
    encoding: options.Encoding = None,
    keep_brackets: Annotated[
        bool,
        Option("--keep-brackets", help="Read brackets as text.", rich_help_panel=TABLE_PANEL),
    ] = False,
    adapt: Annotated[
        float | None,
        Option(
            metavar="RATE",
            help="Learn from each sentence after scoring it.",
            rich_help_panel=ADAPTATION_PANEL,
        ),
    ] = None,
    adapt_to: options.AdaptTo = None,
    carry_gradients: Annotated[
        bool,
        Option(
            "--carry-gradients",
            help="Never clear gradients, like neural-complexity 1.x.",
            rich_help_panel=ADAPTATION_PANEL,
        ),
    ] = False,
    pretokenized: Annotated[
        bool,
        Option(
            "--pretokenized",
            help="Take each word as one token, as it stands.",
            rich_help_panel=MODEL_PANEL,
        ),
    ] = False,
    space_correction: options.SpaceCorrection = None,
    start_token: options.StartToken = None,
    revision: options.Revision = "main",
    device: options.Device = "auto",
    language: options.Language = None,
) -> None:
    """Add surprisal and other measures to a table of sentences, for each target or each word."""
    if carry_gradients and adapt is None:
        raise SimreaderError("--carry-gradients needs --adapt RATE.")
    if adapt_to and adapt is None:
        raise SimreaderError("--adapt-to needs --adapt RATE.")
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
        keep_brackets=keep_brackets,
    )
    source = reading.read_file(file, layout, tab=sheet, encoding=encoding)
    tests = items.find_items(source, layout, by_word=by_word)
    primes = options.read_primes(adapt_to, layout, encoding) if adapt_to else None

    from simreader.sheets import scores

    scoring = scores.Scoring(
        by_word=by_word,
        measures=tuple(measure or ()),
        frequency=frequency,
        pretokenized=pretokenized,
        rate=adapt or 0.0,
        carry_gradients=carry_gradients,
    )
    reader = choice.load()
    if primes is not None:
        reader = scores.adapt_to(reader, primes, scoring)
        scoring = replace(scoring, rate=0.0)
    table = options.table_to_extend(source, out)
    options.deliver(scores.score_sheet(reader, source, table, tests, scoring), source, out)
