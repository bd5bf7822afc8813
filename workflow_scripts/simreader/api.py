"""Load a model, score sentences and adapt to them, from Python. Results are data frames."""

import math
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError, read_text
from simreader.core.limits import check_sentence_length
from simreader.core.model_archive import opened
from simreader.materials.align import align
from simreader.models import store
from simreader.models.device import choose_device
from simreader.models.huggingface.model import Pretrained
from simreader.models.store import Model
from simreader.scoring import adaptation
from simreader.scoring.words import word_table

__all__ = ["Model", "adapt", "load_huggingface", "load_model", "read_sentences", "score"]


def load_model(folder: str | Path, device: str = "auto", language: str | None = None) -> Model:
    """Load a model from its folder or its exported archive, onto `auto`, `cpu` or `cuda`.

    A model with `entries: separate` needs the `language` of what it will read.
    """
    with opened(Path(folder)) as place:
        return store.load_model(place, choose_device(device), language and language.lower())


def load_huggingface(
    name: str | Path,
    space_correction: bool = False,
    device: str = "auto",
    revision: str = "main",
    start_token: str | None = None,
) -> Model:
    """Load a causal model from Hugging Face, or from a folder in its format."""
    return store.as_model(
        Pretrained(name, space_correction, revision, start_token), choose_device(device)
    )


def read_sentences(path: str | Path) -> list[str]:
    """The sentences of a file that has one on each line. Empty lines are passed over."""
    lines = read_text(Path(path)).split("\n")
    for number, line in enumerate(lines, 1):
        check_sentence_length(line, f"{path}, line {number}")
    return [line for line in lines if line.strip()]


def score(model: Model, sentences: str | Iterable[str], pretokenized: bool = False) -> pd.DataFrame:
    """One row for each whitespace-separated word, as it was typed.

    The columns are `sentence` and `position` (from 1), `word`, `unknown` (0 or 1), and in bits
    `surprisal`, `entropy` and `entropy_reduction`.
    """
    return adapt(model, sentences, 0.0, pretokenized=pretokenized)


def adapt(
    model: Model,
    sentences: str | Iterable[str],
    rate: float,
    carry_gradients: bool = False,
    pretokenized: bool = False,
) -> pd.DataFrame:
    """Like `score`, but learn from each sentence after scoring it. `model` is not changed."""
    if not 0 <= rate < math.inf:
        raise SimreaderError(f"The learning rate should be 0 or more, not {rate}.")
    aligned = []
    for number, sentence in enumerate([sentences] if isinstance(sentences, str) else sentences, 1):
        check_sentence_length(sentence, f"Sentence {number}")
        aligned.append(align(model, sentence.split(), pretokenized))
    predictions = adaptation.read_sentences(model, aligned, True, rate, carry_gradients)
    return word_table(model.vocabulary, aligned, predictions)
