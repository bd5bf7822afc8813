"""Load a model, score sentences and tables, predict words and adapt, from Python or R.

Results are data frames. Wherever a function takes `sentences`, they can be one sentence, a list of
them, a data frame, or the path of a file that `simreader score` takes.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.limits import check_sentence_length
from simreader.core.model_archive import as_model_folder
from simreader.core.model_specs import SpaceCorrection
from simreader.models import store
from simreader.models.device import choose_device
from simreader.models.huggingface.fetch import open_pretrained
from simreader.models.store import Model
from simreader.sheets import reading
from simreader.sheets.items import find_frames, find_items
from simreader.sheets.next_words import predict_sheet
from simreader.sheets.scores import Scoring, adapt_to, score_sheet
from simreader.sheets.sheet import Layout, Sheet

__all__ = [
    "Model",
    "adapt",
    "adapted",
    "load_huggingface",
    "load_model",
    "predict",
    "read_sentences",
    "score",
]

type Sentences = str | Path | Iterable[str] | pd.DataFrame
type Names = str | Sequence[str] | None


def load_model(folder: str | Path, device: str = "auto", language: str | None = None) -> Model:
    """Load a model that simreader has trained, imported or exported.

    Args:
        folder: The model's folder, or an archive from `simreader export`.
        device: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        language: The language of what the model will read. Only a model with `entries: separate`
            needs it.

    Returns:
        A model for the other functions.

    Raises:
        SimreaderError: If the model is damaged or diverged in training, or the device is missing.
    """
    if language:
        language = language.lower()
    with as_model_folder(Path(folder)) as model_folder:
        return store.load_model(model_folder, device=choose_device(device), language=language)


def load_huggingface(
    name: str | Path,
    space_correction: SpaceCorrection = True,
    device: str = "auto",
    revision: str = "main",
    start_token: str | None = None,
) -> Model:
    """Load a causal or masked language model from Hugging Face. This needs `transformers`.

    Args:
        name: The model's name on the hub, or a folder in the hub's format.
        space_correction: Whether to count the space that ends a word with that word, and not with
            the next one, as a study does. "minicons" does so in that library's way.
        device: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        revision: A branch, tag or commit on the hub.
        start_token: The token that each sentence follows. By default it is the one that began a
            text in pretraining.

    Returns:
        A model for the other functions.

    Raises:
        SimreaderError: If the model cannot be loaded, or has no start token.
    """
    pretrained = open_pretrained(
        name, space_correction=space_correction, revision=revision, start_token=start_token
    )
    return store.model_from_pretrained(pretrained, choose_device(device))


def read_sentences(path: str | Path) -> list[str]:
    """Read sentences from a text file.

    Args:
        path: A file in UTF-8, with one sentence on each line.

    Returns:
        The lines that are not empty.

    Raises:
        SimreaderError: If the file is a table or is not in UTF-8, or a line is too long.
    """
    if reading.is_table(Path(path)):
        raise SimreaderError(f"{path} is a table. Give its path to `score` as it is.")
    sheet = reading.read_file(Path(path), Layout())
    lines = list(sheet.column("sentence"))
    for row, line in enumerate(lines):
        check_sentence_length(line, sheet.place(row))
    return lines


def score(
    model: Model,
    sentences: Sentences,
    pretokenized: bool = False,
    *,
    sentence: Names = None,
    target: Names = None,
    context: str | None = None,
    parts: Names = None,
    by_word: bool = False,
    keep_brackets: bool = False,
    measures: Names = None,
    frequency: str | Path | None = None,
) -> pd.DataFrame:
    """Score each sentence's target, or else each of its words. Each sentence is read on its own.

    Args:
        model: A model from `load_model`, `load_huggingface` or `adapted`.
        sentences: One sentence, a list, a data frame or a file. [Brackets] mark targets.
        pretokenized: Whether to take each word as one token, as it stands.
        sentence: The column of sentences, by default `sentence`. Name several if each condition
            has its own.
        target: The column with each target as a word or as its number, by default `target`.
        context: The column with what is read before each sentence, by default `context`.
        parts: The columns into which each sentence is cut up, in order.
        by_word: Whether to give a row for each word although there are targets.
        keep_brackets: Whether brackets are text, and mark nothing.
        measures: The measures to give, by default all that suit the model and the sentences.
        frequency: A language of wordfreq such as "en", or a table of norms. By default the
            language is recognised.

    Returns:
        A table's own columns, and then `word`, `position` (from 1), `unknown` (0 or 1), and in bits
        `surprisal`, `entropy` and `entropy_reduction`, or a masked model's `pseudo_surprisal`.
        Targets gain `probability` and `rank`, and targets and tables gain `length` and `frequency`.
        With targets there is one row for each row, and without them one for each word. The words
        of a list have the number of their `sentence`.

    Raises:
        SimreaderError: If a column is missing, a sentence is empty or too long, or a target is not
            in its sentence exactly once.
    """
    layout = _layout(sentence, target, context, parts, keep_brackets=keep_brackets)
    scoring = Scoring(
        by_word=by_word, measures=_names(measures), frequency=frequency, pretokenized=pretokenized
    )
    return _score(model, sentences, layout, scoring)


def predict(
    model: Model,
    frames: Sentences,
    top: int = 10,
    *,
    sentence: Names = None,
    target: Names = None,
    context: str | None = None,
    parts: Names = None,
) -> pd.DataFrame:
    """Give the likeliest whole words to come next in each frame.

    Args:
        model: A model from `load_model`, `load_huggingface` or `adapted`.
        frames: One frame, a list, a data frame or a file. The word to predict stands at a blank
            such as `___`, or at the target, or else after the frame's end.
        top: How many words to give for each frame.
        sentence: The column of frames, by default `frame` or `sentence`.
        target: As for `score`.
        context: As for `score`.
        parts: As for `score`.

    Returns:
        A row for each frame and word, with a table's own columns or else the `frame`, and then
        `rank`, `word` and `probability`. `score` gives a target the same probability.

    Raises:
        SimreaderError: If a column is missing, or the model does not predict whole words.
    """
    layout = _layout(sentence, target, context, parts)
    sheet = _as_sheet(frames, layout)
    return predict_sheet(model, sheet, sheet.typed_table(), find_frames(sheet, layout), top)


def adapt(
    model: Model,
    sentences: Sentences,
    rate: float,
    carry_gradients: bool = False,
    pretokenized: bool = False,
    *,
    sentence: Names = None,
    target: Names = None,
    context: str | None = None,
    by_word: bool = False,
) -> pd.DataFrame:
    """Score sentences in order, and learn from each one after scoring it.

    Args:
        model: A model from `load_model`, `load_huggingface` or `adapted`. A copy of it learns, so
            it is not changed.
        sentences: One sentence, a list, a data frame or a file.
        rate: The learning rate of the SGD step on each sentence. At 0, nothing is learnt.
        carry_gradients: Whether to add each sentence's gradient to the one before it, as
            neural-complexity 1.x does.
        pretokenized: Whether to take each word as one token, as it stands.
        sentence: As for `score`.
        target: As for `score`.
        context: As for `score`. The model learns from it too.
        by_word: As for `score`.

    Returns:
        The same rows and columns as from `score`, without `probability` and `rank`.

    Raises:
        SimreaderError: If the rate is negative, a sentence is too long, or the model cannot adapt.
            An n-gram model cannot, and nor can a masked one or one with less memory.
    """
    scoring = Scoring(
        by_word=by_word, pretokenized=pretokenized, rate=rate, carry_gradients=carry_gradients
    )
    return _score(model, sentences, _layout(sentence, target, context), scoring)


def adapted(
    model: Model,
    sentences: Sentences,
    rate: float,
    carry_gradients: bool = False,
    pretokenized: bool = False,
    *,
    sentence: str | None = None,
) -> Model:
    """Return a copy of a model that has learnt from some sentences, and learns no more.

    Args:
        model: A model from `load_model`, `load_huggingface` or `adapted`. It is not changed.
        sentences: One sentence, a list, a data frame or a file. They are learnt in order, without
            the brackets that mark targets.
        rate: The learning rate of the SGD step on each sentence.
        carry_gradients: As for `adapt`.
        pretokenized: Whether to take each word as one token, as it stands.
        sentence: The column of sentences, by default `sentence`.

    Returns:
        A model for the other functions.

    Raises:
        SimreaderError: As `adapt` does, and if there are no sentences.
    """
    scoring = Scoring(pretokenized=pretokenized, rate=rate, carry_gradients=carry_gradients)
    layout = _layout(sentence)
    items = find_items(_as_sheet(sentences, layout), layout, by_word=True)
    return adapt_to(model, items, scoring)


def _score(model: Model, sentences: Sentences, layout: Layout, scoring: Scoring) -> pd.DataFrame:
    sheet = _as_sheet(sentences, layout)
    items = find_items(sheet, layout, by_word=scoring.by_word)
    return score_sheet(model, sheet, sheet.typed_table(), items, scoring)


def _layout(
    sentence: Names,
    target: Names = None,
    context: str | None = None,
    parts: Names = None,
    keep_brackets: bool = False,
) -> Layout:
    return Layout(
        sentences=_names(sentence),
        parts=_names(parts),
        targets=_names(target),
        context=context,
        keep_brackets=keep_brackets,
    )


def _names(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    return (names,) if isinstance(names, str) else tuple(names)


def _as_sheet(sentences: Sentences, layout: Layout) -> Sheet:
    if isinstance(sentences, pd.DataFrame | Mapping):
        return Sheet.of_frame(pd.DataFrame(sentences))
    if isinstance(sentences, Path) or (isinstance(sentences, str) and _is_file_name(sentences)):
        return reading.read_file(Path(sentences), layout)
    if layout.headings:
        raise SimreaderError(
            f"`{layout.headings[0]}` names a column, so the sentences should be a table. In a "
            "list, put each target in [brackets]."
        )
    return Sheet.of_sentences([sentences] if isinstance(sentences, str) else sentences)


def _is_file_name(text: str) -> bool:
    """Tell a file's name from a sentence, which could end in one."""
    if not text.lower().endswith((".txt", *reading.TABLE_ENDINGS)):
        return False
    return " " not in text or os.path.isfile(text)  # noqa: PTH113 - `Path` fails on a long name
