"""Finds what a model should read in a sheet: each row's sentence, its targets and its context."""

import logging
import re
import unicodedata
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.core.limits import check_sentence_length
from simreader.materials.stimuli import MarkedSentence, parse_marks
from simreader.materials.tables.rows import cell_text
from simreader.materials.targets import mark_target, mark_word
from simreader.sheets.sheet import Layout, Sheet, positions_of

_MISSING = ("NA", "#N/A", "#NULL!")  # as R, Excel and SPSS write it
_WHOLE_NUMBER = re.compile(r"\d+(\.0+)?")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;:!?]+( |$))")
_BRACKETS = re.compile(r"\[[^\[\]]*\w[^\[\]]*\]")
# A line to write on, or dots at the end
_BLANK = re.compile(r"(?P<before>[^\W_]?)(_{2,}|(\.{3,}|…+)\s*$)")
_LABEL = re.compile(r"(\S+ )?\S*[\w+-]")  # such as `neutral` or `high constraint`
_STAND_IN = "[a]"  # for a blank. Only its place matters.

log = logging.getLogger(__name__)


class Item(Frozen):
    """An item is one sentence of a sheet. Its regions, if it has any, are its targets."""

    row: int  # its position in the sheet, from 0
    source: str  # the heading of its column, if the sheet has several columns of sentences
    sentence: MarkedSentence
    context: str


class _Cell(Frozen):
    """An item whose sentence is still text."""

    row: int
    source: str
    text: str
    context: str


def find_items(sheet: Sheet, layout: Layout, by_word: bool = False) -> list[Item]:
    """Return a sheet's sentences, row by row.

    A column called `target` is used unasked, unless brackets mark the targets or none are needed.
    """
    cells = _cells(sheet, layout)
    has_marks = not layout.keep_brackets and _has_marks(sheet, cells)
    if not has_marks and not by_word:
        layout = _with_default_target(sheet, layout)
    if layout.targets and not layout.parts:
        cells = _mark_targets(sheet, layout, cells)
    has_marks = has_marks or bool(layout.targets)
    return [_parse(sheet, cell, has_marks) for cell in cells]


def find_frames(sheet: Sheet, layout: Layout) -> list[Item]:
    """Return a sheet's frames, in each of which the first region is the word to predict.

    That word stands at a blank, or at the target, or else after the frame's end.
    """
    if not layout.sentences and not layout.parts and sheet.has("frame"):
        if sheet.has("sentence"):
            raise SimreaderError(
                f"{sheet.name} has the columns `frame` and `sentence`. Name the one to complete "
                "with --sentence, or in Python with `sentence`."
            )
        layout = replace(layout, sentences=("frame",))
        cells = _cells(sheet, layout)
    else:
        cells = _cells(sheet, layout)
        if not any("[" in cell.text or _BLANK.search(cell.text) for cell in cells):
            layout = _with_default_target(sheet, layout)
    if layout.targets and not layout.parts:
        cells = _mark_targets(sheet, layout, cells)
    has_targets = any(_BRACKETS.search(cell.text) for cell in cells)
    frames = []
    for cell in cells:
        text = _BLANK.sub(_fill_blank, cell.text, count=1)
        # Among sentences with targets, one without is a filler, and no frame.
        if "[" not in text and (sheet.is_plain or not has_targets):
            text = f"{text} {_STAND_IN}"
        frames.append(_parse(sheet, replace(cell, text=text), has_marks=True))
    return frames


def note_items_without_target(sheet: Sheet, items: list[Item], outcome: str) -> None:
    """Tell the user if some sentences have no target, since that may be an oversight."""
    if lacking := [item for item in items if not item.sentence.regions]:
        first = sheet.place(lacking[0].row)
        message = "%d of %d sentences have no target, and %s (first: %s)."
        log.warning(message, len(lacking), len(items), outcome, first)


def _fill_blank(blank: re.Match[str]) -> str:
    return f"{blank['before']} {_STAND_IN}" if blank["before"] else _STAND_IN


def _with_default_target(sheet: Sheet, layout: Layout) -> Layout:
    if layout.targets or not sheet.has("target") or not any(_texts(sheet, "target")):
        return layout
    if layout.parts and not positions_of("target", layout.parts):
        return layout
    return replace(layout, targets=("target",))


def _cells(sheet: Sheet, layout: Layout) -> list[_Cell]:
    """Return each sentence with its context, and refuse any that is empty or too long."""
    if layout.parts and layout.sentences:
        raise SimreaderError("Name either the column of sentences or their parts, and not both.")
    contexts = _contexts(sheet, layout)
    if layout.parts:
        texts_by_heading = {layout.parts[0]: _join_parts(sheet, layout)}
    else:
        headings = layout.sentences or ("sentence",)
        texts_by_heading = {heading: _texts(sheet, heading) for heading in headings}
    cells = []
    for row, context in enumerate(contexts):
        check_sentence_length(context, sheet.place(row))
        for heading, texts in texts_by_heading.items():
            check_sentence_length(texts[row], sheet.place(row))
            if not texts[row] and not sheet.is_plain:
                raise SimreaderError(f"{sheet.place(row)}: `{heading}` is empty.")
            if "\n" in texts[row] and sheet.separator:
                raise SimreaderError(
                    f"{sheet.place(row)}: the sentence has a line break. Is a quote left open?"
                )
            source = heading if len(texts_by_heading) > 1 else ""
            text = " ".join(texts[row].split())
            cells.append(_Cell(row=row, source=source, text=text, context=context))
    return cells


def _contexts(sheet: Sheet, layout: Layout) -> list[str]:
    """Return each row's context. A column `context` is read unasked, unless it holds labels."""
    if layout.context:
        return _texts(sheet, layout.context)
    without_contexts = [""] * len(sheet.table)
    if not sheet.has("context"):
        return without_contexts
    contexts = _texts(sheet, "context")
    labels = [text for text in contexts if text]
    if labels and all(_LABEL.fullmatch(text) for text in labels):
        log.warning(
            "The column `context` was not read, since it seems to hold labels such as '%s'. To "
            "have it read, name it with --context (in Python, `context`).",
            labels[0],
        )
        return without_contexts
    return contexts


def _texts(sheet: Sheet, heading: str) -> list[str]:
    """Return a column as the text that was typed, before some program saved it."""
    if sheet.is_plain:
        return list(sheet.column(heading))
    texts = []
    for value in sheet.column(heading):
        if not pd.api.types.is_scalar(value):
            raise SimreaderError(f"{sheet.name}: `{heading}` holds {value!r}, which is not text.")
        text = "" if pd.isna(value) or value in _MISSING else cell_text(value)
        # macOS writes an accent as a character of its own, and web scripts escape an apostrophe.
        texts.append(unicodedata.normalize("NFC", text).replace("\\'", "'"))
    return texts


def _join_parts(sheet: Sheet, layout: Layout) -> list[str]:
    """Join columns into sentences, with brackets around the parts that are targets."""
    targets = _with_default_target(sheet, layout).targets
    for target in targets:
        if not positions_of(target, layout.parts):
            raise SimreaderError(f"The target `{target}` should be one of the sentence's parts.")
    columns = []
    for part in layout.parts:
        texts = _texts(sheet, part)
        if positions_of(part, targets):
            texts = [_mark_whole(text) for text in texts]
        columns.append(texts)
    sentences = [" ".join(filter(None, parts)) for parts in zip(*columns, strict=True)]
    # A last column often holds the full stop alone.
    return [_SPACE_BEFORE_PUNCTUATION.sub("", sentence) for sentence in sentences]


def _mark_whole(part: str) -> str:
    """Put brackets around a part, and leave the punctuation at its ends outside them."""
    return mark_word(part, part) if part and "[" not in part else part


def _has_marks(sheet: Sheet, cells: list[_Cell]) -> bool:
    """Say whether brackets mark targets. In a plain list, every sentence must then have some."""
    if not sheet.is_plain:
        return any("[" in cell.text or "]" in cell.text for cell in cells)
    marked = [cell for cell in cells if _BRACKETS.search(cell.text)]
    if marked and len(marked) < len(cells):
        message = "%s: the brackets are scored as text, since not every sentence has some."
        log.warning(message, sheet.place(marked[0].row))
    return 0 < len(marked) == len(cells)


def _mark_targets(sheet: Sheet, layout: Layout, cells: list[_Cell]) -> list[_Cell]:
    """Put brackets around the word that each row's target names, or whose number it is."""
    sources = list(dict.fromkeys(cell.source for cell in cells))
    headings = layout.targets * len(sources) if len(layout.targets) == 1 else layout.targets
    if cells and len(headings) != len(sources):
        raise SimreaderError("Name one column of targets, or one for each column of sentences.")
    marked = list(cells)
    for offset, heading in enumerate(headings):
        targets = _texts(sheet, heading)
        # Beside words, a number such as 1984 is a word too.
        are_numbers = all(_WHOLE_NUMBER.fullmatch(target) for target in targets if target)
        mark = mark_target if are_numbers else mark_word
        for row, target in enumerate(targets):
            index = row * len(sources) + offset
            if not target:
                continue
            try:
                marked[index] = replace(cells[index], text=mark(cells[index].text, target))
            except ValueError as error:
                raise SimreaderError(f"{sheet.place(row)}, `{heading}`: {error}") from error
    return marked


def _parse(sheet: Sheet, cell: _Cell, has_marks: bool) -> Item:
    if has_marks:
        try:
            sentence = parse_marks(cell.text)
        except ValueError as error:
            raise SimreaderError(f"{sheet.place(cell.row)}: {error}") from error
    else:
        words = cell.text.split()
        sentence = MarkedSentence(words=words, spaced=[True] * len(words), regions=[])
    return Item(row=cell.row, source=cell.source, sentence=sentence, context=cell.context)
