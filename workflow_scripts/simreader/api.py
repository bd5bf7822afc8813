"""Load a model, score sentences and adapt to them, from Python. Results are data frames."""

import math
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from simreader.core import SimreaderError, read_text
from simreader.core.limits import check_sentence_length
from simreader.core.model_archive import as_model_folder
from simreader.materials.align import align
from simreader.models import store
from simreader.models.device import choose_device
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.store import Model
from simreader.scoring import adaptation
from simreader.scoring.words import word_table

__all__ = ["Model", "adapt", "load_huggingface", "load_model", "read_sentences", "score"]


def load_model(folder: str | Path, device: str = "auto", language: str | None = None) -> Model:
    """Load a model that simreader has trained, imported or exported.

    Args:
        folder: The model's folder, or an archive from `simreader export`.
        device: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        language: The language of what the model will read. Only a model with `entries: separate`
            needs it.

    Returns:
        A model for `score` and `adapt`.

    Raises:
        SimreaderError: If the model is damaged or diverged in training, or the device is missing.
    """
    if language:
        language = language.lower()
    with as_model_folder(Path(folder)) as model_folder:
        return store.load_model(model_folder, device=choose_device(device), language=language)


def load_huggingface(
    name: str | Path,
    space_correction: bool = False,
    device: str = "auto",
    revision: str = "main",
    start_token: str | None = None,
) -> Model:
    """Load a causal language model from Hugging Face. This needs `transformers`.

    Args:
        name: The model's name on the hub, or a folder in the hub's format.
        space_correction: Whether to count the space that ends a word with that word, and not with
            the next one.
        device: `cpu`, `cuda`, or `auto` for a GPU if there is one.
        revision: A branch, tag or commit on the hub.
        start_token: The token that each sentence follows. By default it is the one that began a
            text in pretraining.

    Returns:
        A model for `score` and `adapt`.

    Raises:
        SimreaderError: If the model cannot be loaded, is not causal, or has no start token.
    """
    pretrained = PretrainedNetwork(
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
        SimreaderError: If the file is not in UTF-8, or a line is too long for a sentence.
    """
    lines = read_text(Path(path)).split("\n")
    for number, line in enumerate(lines, 1):
        check_sentence_length(line, f"{path}, line {number}")
    return [line for line in lines if line.strip()]


def score(model: Model, sentences: str | Iterable[str], pretokenized: bool = False) -> pd.DataFrame:
    """Score each word of some sentences. Each sentence is read on its own.

    Args:
        model: A model from `load_model` or `load_huggingface`.
        sentences: One sentence or several, with whitespace between their words.
        pretokenized: Whether to take each word as one token, as it stands.

    Returns:
        One row for each word. The columns are `sentence` and `position` (from 1), `word` (as it
        was typed), `unknown` (0 or 1), and in bits `surprisal`, `entropy` and `entropy_reduction`.

    Raises:
        SimreaderError: If a sentence is too long.
    """
    return adapt(model, sentences, rate=0.0, pretokenized=pretokenized)


def adapt(
    model: Model,
    sentences: str | Iterable[str],
    rate: float,
    carry_gradients: bool = False,
    pretokenized: bool = False,
) -> pd.DataFrame:
    """Score sentences in order, and learn from each one after scoring it.

    Args:
        model: A model from `load_model` or `load_huggingface`. A copy of it learns, so it is not
            changed.
        sentences: One sentence or several, with whitespace between their words.
        rate: The learning rate of the SGD step on each sentence. At 0, nothing is learnt.
        carry_gradients: Whether to add each sentence's gradient to the one before it, as
            neural-complexity 1.x does.
        pretokenized: Whether to take each word as one token, as it stands.

    Returns:
        One row for each word, with the same columns as from `score`.

    Raises:
        SimreaderError: If the rate is negative, a sentence is too long, or the model cannot adapt.
            An n-gram model cannot, and nor can one with less memory.
    """
    if not 0 <= rate < math.inf:
        raise SimreaderError(f"The learning rate should be 0 or more, not {rate}.")
    if isinstance(sentences, str):
        sentences = [sentences]
    aligned = []
    for number, sentence in enumerate(sentences, 1):
        check_sentence_length(sentence, f"Sentence {number}")
        aligned.append(align(model, sentence.split(), pretokenized=pretokenized))
    predictions = adaptation.predict_in_order(
        model, aligned, entropy=True, rate=rate, carry_gradients=carry_gradients
    )
    return word_table(model.vocabulary, aligned, predictions)
