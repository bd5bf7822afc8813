"""The job that has a stored model adapt to a file of sentences, and stores what it has become."""

import shutil
from dataclasses import asdict
from pathlib import Path

import safetensors.torch

from simreader.core import SimreaderError, sha256, write_bytes, write_json
from simreader.core.files import writing
from simreader.core.model_specs import RECORD, WEIGHTS, AdaptedModelSpec
from simreader.models.ngram import KneserNey
from simreader.models.record import AdaptedTo, has_diverged, link_version
from simreader.models.store import copy_weights, load_model
from simreader.sheets.items import Item, find_items
from simreader.sheets.reading import read_file
from simreader.sheets.scores import Scoring, adapt_to
from simreader.sheets.sheet import Layout


def store_adapted(spec: AdaptedModelSpec) -> None:
    """Write the adapted weights, links to the original's other files, and last the record."""
    original = Path(spec.model)
    sentences = _read_sentences(Path(spec.text.path))
    if has_diverged(original):  # Its record says so, and it takes part in nothing.
        with writing(spec.folder / WEIGHTS) as partial:
            shutil.copyfile(original / WEIGHTS, partial)
    else:
        model = load_model(original, language=spec.language)
        scoring = Scoring(rate=spec.rate, carry_gradients=spec.carry_gradients)
        network = adapt_to(model, sentences, scoring).network
        assert not isinstance(network, KneserNey)
        write_bytes(spec.folder / WEIGHTS, safetensors.torch.save(copy_weights(network)))

    content = link_version(spec.folder, original, has_new_weights=True)
    stage = AdaptedTo(
        sha256=sha256(Path(spec.text.path)),
        sentences=len(sentences),
        rate=spec.rate,
        carry_gradients=spec.carry_gradients,
    )
    content["adapted"] = [*content.get("adapted", ()), asdict(stage)]
    write_json(spec.folder / RECORD, content)


def _read_sentences(path: Path) -> list[Item]:
    """Read a file as `simreader score --adapt-to` does."""
    items = find_items(read_file(path, Layout()), Layout(), by_word=True)
    sentences = [item for item in items if item.sentence.words]
    if not sentences:
        raise SimreaderError(f"{path} has no sentences to adapt to.")
    return sentences
