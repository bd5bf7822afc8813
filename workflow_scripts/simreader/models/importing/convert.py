"""Turns another tool's recurrent model into one of ours."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from simreader.core import SimreaderError, keeping, read_json, read_text, sha256
from simreader.core.model_specs import MODEL_FILES, RECORD, Import, NetworkSpec, Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.importing.pickles import Saved, read_pickle
from simreader.models.networks import Network, build_network
from simreader.models.predict import perplexity, predict
from simreader.models.store import Model, save_model, set_weights

_NAMES = {"encoder": "embedding", "decoder": "output"}  # theirs, ours
_GATES = {4: "lstm", 3: "gru", 1: "srn"}

log = logging.getLogger(__name__)


def run_import(spec: Import) -> None:
    paths = Path(spec.weights.path), Path(spec.vocabulary.path)
    text = Path(spec.validation) if spec.validation else None
    _convert(*paths, spec.folder, spec.lowercase, spec.nonlinearity, spec.notes, text)


def import_model(
    weights: Path,
    vocabulary: Path,
    folder: Path,
    lowercase: bool = False,
    nonlinearity: str | None = None,
) -> Model:
    """Write the model into a folder of the user's choice, where it replaces nothing."""
    if (folder / RECORD).exists():
        raise SimreaderError(f"{folder} holds a model already. Name another folder.")
    keeping.require_new(folder / name for name in MODEL_FILES)
    return _convert(weights, vocabulary, folder, lowercase, nonlinearity)


def _convert(
    weights: Path,
    vocabulary: Path,
    folder: Path,
    lowercase: bool,
    nonlinearity: str | None,
    notes: Sequence[str] = (),
    validation: Path | None = None,
) -> Model:
    words = _read_vocabulary(vocabulary)
    network = _network(weights, _read_weights(weights), nonlinearity)
    if len(words) != network.output.out_features:
        raise SimreaderError(
            f"The vocabulary {vocabulary} has {len(words)} words, but the weights in {weights} are "
            f"for {network.output.out_features}. Give the one that this model was trained with."
        )
    model = Model(network.eval(), Vocabulary(words), Tokeniser(lowercase, trust_vocabulary=True))
    origin = {"weights": weights.name, "sha256": sha256(weights)}
    measured = _validated(model, validation) if validation else {}
    save_model(folder, model, "trained", imported_from=origin, notes=list(notes), **measured)
    return model


def _validated(model: Model, text: Path) -> dict[str, Any]:
    """Sentence by sentence, as for a model of ours."""
    numbers, eos = model.vocabulary.encode(Vocabulary.load(text).words), model.vocabulary.eos
    sentences = [numbers[each] for each in as_sentences(load_streams(text)["valid"])]
    value = perplexity([each.surprisal for each in predict(model.network, sentences, eos)])
    unknown = float(np.mean(np.concatenate(sentences) == model.vocabulary.unk))
    part = f"valid.{read_json(text / 'text.json')['settings']['language']}"
    return {
        "valid_perplexity": value,
        "evaluation": {part: {"perplexity": value, "unknown": unknown}},
    }


def _read_vocabulary(path: Path) -> list[str]:
    """One word a line, in the order of the weights' rows."""
    words = [line.strip(" \t") for line in read_text(path).rstrip(" \t\n").split("\n")]
    for number, word in enumerate(words, 1):
        if not word or re.search("[ \t]", word):
            raise SimreaderError(f"{path}, line {number}: a vocabulary has one word on each line.")
    for word, count in Counter(words).most_common(1):
        if count > 1:
            second = words.index(word, words.index(word) + 1) + 1
            raise SimreaderError(f"{path}, line {second}: '{word}' is in the vocabulary twice.")
    for special in sorted({EOS, UNK} - set(words)):
        raise SimreaderError(f"The vocabulary {path} lacks {special}, which scoring needs.")
    return words


def _read_weights(path: Path) -> Saved:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        return (
            Saved(safetensors.torch.load_file(path), set()) if is_safetensors else read_pickle(path)
        )
    except Exception as error:  # a damaged pickle can raise anything
        raise SimreaderError(
            f"{path} cannot be read as safetensors or as a file of torch.save's: {error}"
        ) from error


def _network(path: Path, saved: Saved, nonlinearity: str | None) -> Network:
    weights = _renamed(path, saved.tensors)
    ends = [weights[name] for name in ("embedding.weight", "output.weight") if name in weights]
    try:
        # safetensors keeps one copy of a tied matrix, under either name.
        embedding, output = ends[0], ends[-1]
        rows, size = weights["rnn.weight_hh_l0"].shape
        kind = _GATES[rows // size]
        if kind == "srn" and not (saved.modes or nonlinearity):
            log.warning("%s does not say whether it uses tanh or relu. Taking tanh.", path)
        if kind == "srn" and ("RNN_RELU" in saved.modes or nonlinearity == "relu"):
            kind = "srn_relu"
        layers = sum(bool(re.fullmatch(r"rnn\.weight_hh_l\d+", name)) for name in weights)
        tied = embedding.shape == output.shape and torch.equal(embedding, output)
        shape = NetworkSpec(kind, size, layers, 0.0, embedding_size=embedding.shape[1], tied=tied)
        network = build_network(shape, len(embedding))
        set_weights(network, {"embedding.weight": embedding, **weights})
    except (IndexError, KeyError, ValueError) as error:
        raise _unknown_layout(path, f"{error}", weights) from error
    if extra := weights.keys() - network.state_dict().keys():
        raise _unknown_layout(path, f"there is no place for {', '.join(sorted(extra))}", weights)
    if not all(each.isfinite().all() for each in weights.values()):
        raise SimreaderError(f"{path} holds weights that are not numbers: the model has diverged.")
    return network


def _renamed(path: Path, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Our names, without what a checkpoint or DataParallel put before theirs."""
    first = "rnn.weight_ih_l0"
    prefixes = [name.removesuffix(first) for name in tensors if name.endswith(first)]
    if len(prefixes) != 1:
        raise _unknown_layout(path, f"{len(prefixes)} tensors are called {first}", tensors)
    parts = (
        (*name.removeprefix(prefixes[0]).partition("."), tensor)
        for name, tensor in tensors.items()
        if name.startswith(prefixes[0])
    )
    return {f"{_NAMES.get(head, head)}{dot}{rest}": each.float() for head, dot, rest, each in parts}


def _unknown_layout(path: Path, reason: str, tensors: dict[str, Tensor]) -> SimreaderError:
    return SimreaderError(
        f"{path} is not an LSTM, GRU or Elman model of an `encoder`, an `rnn` and a `decoder` "
        f"({reason}). It holds: {', '.join(list(tensors)[:20]) or 'no tensors'}."
    )
