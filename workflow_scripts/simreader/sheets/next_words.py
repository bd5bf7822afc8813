"""Has a model complete a sheet's frames, and gives each row once for each likely word."""

import logging

import pandas as pd

from simreader.core import SimreaderError, progress
from simreader.models.store import Model
from simreader.scoring.cloze import cloze_for, why_no_cloze
from simreader.sheets.columns import beside_repeated
from simreader.sheets.items import Item, note_items_without_target
from simreader.sheets.scores import align_marked
from simreader.sheets.sheet import Sheet

MOST_WORDS = 1000

log = logging.getLogger(__name__)


def predict_sheet(
    model: Model, sheet: Sheet, table: pd.DataFrame, frames: list[Item], top: int
) -> pd.DataFrame:
    """Return `table`, which has the sheet's rows, with a row for each frame and likely word."""
    if not 1 <= top <= MOST_WORDS or top != int(top):
        raise SimreaderError(f"`top` should be a whole number from 1 to {MOST_WORDS}, not {top}.")
    note_items_without_target(sheet, frames, outcome="they are left out")
    frames = [frame for frame in frames if frame.sentence.regions]
    gaps = [align_marked(model, frame, pretokenized=False)[1][0] for frame in frames]
    if reason := why_no_cloze(model, gaps):
        raise SimreaderError(f"No words can be predicted, since {reason}.")
    for frame in frames:
        ends_at_gap = frame.sentence.regions[0].stop == len(frame.sentence.words)
        if model.is_masked and ends_at_gap:
            raise SimreaderError(
                f"{sheet.place(frame.row)}: a masked model would put a full stop at the frame's "
                "end. Write a blank and what follows it, as in 'He ate the ___.'"
            )

    cloze = cloze_for(model)
    records = []
    with progress.showing("Predicting", total=len(gaps), unit="frames"):
        for frame, gap in zip(frames, gaps, strict=True):
            completions = cloze.likeliest(gap, int(top))
            records += [(frame.row, frame.source, *completion) for completion in completions]
            if len(completions) < top:
                log.warning(
                    "%s: only %d words were found.", sheet.place(frame.row), len(completions)
                )
            progress.advance()
    words = pd.DataFrame(records, columns=["row", "column", "word", "probability"])
    by_frame = words.astype({"probability": float}).groupby(["row", "column"])["probability"]
    words["rank"] = by_frame.rank(method="min", ascending=False).astype(int)

    columns = ["rank", "word", "probability"]
    if any(frame.source for frame in frames):
        columns.insert(0, "column")
    if sheet.is_plain:
        table = table.set_axis(["frame"], axis=1)
    return beside_repeated(table, words["row"], words[columns])
