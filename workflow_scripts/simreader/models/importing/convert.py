"""Turns another tool's recurrent model into one of ours."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from simreader.core import SimreaderError, keeping, read_json, read_text, sha256
from simreader.core.model_specs import MODEL_FILES, RECORD, ImportSpec, NetworkSpec, Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.importing.pickles import SavedWeights, read_pickle
from simreader.models.networks import Network, build_network
from simreader.models.predict import perplexity, predict
from simreader.models.record import Evaluation, ImportOrigin, ModelRecord
from simreader.models.store import Model, save_model, set_weights

_OUR_LAYER_NAMES = {"encoder": "embedding", "decoder": "output"}
_ARCHITECTURE_BY_GATES = {4: "lstm", 3: "gru", 1: "srn"}

log = logging.getLogger(__name__)


def run_import(spec: ImportSpec) -> None:
    """Convert a model that a study names, and store it with the results."""
    _convert(
        weights_path=Path(spec.weights.path),
        vocabulary_path=Path(spec.vocabulary.path),
        folder=spec.folder,
        lowercase=spec.lowercase,
        nonlinearity=spec.nonlinearity,
        notes=spec.notes,
        validation_text=Path(spec.validation) if spec.validation else None,
    )


def import_model(
    weights: Path,
    vocabulary: Path,
    folder: Path,
    lowercase: bool = False,
    nonlinearity: str | None = None,
) -> Model:
    """Convert a model into a folder of the user's choice, where it replaces nothing."""
    if (folder / RECORD).exists():
        raise SimreaderError(f"{folder} holds a model already. Name another folder.")
    keeping.require_new(folder / name for name in MODEL_FILES)
    return _convert(
        weights_path=weights,
        vocabulary_path=vocabulary,
        folder=folder,
        lowercase=lowercase,
        nonlinearity=nonlinearity,
    )


def _convert(
    *,
    weights_path: Path,
    vocabulary_path: Path,
    folder: Path,
    lowercase: bool,
    nonlinearity: str | None,
    notes: Sequence[str] = (),
    validation_text: Path | None = None,
) -> Model:
    words = _read_vocabulary(vocabulary_path)
    network = _read_network(weights_path, nonlinearity)
    if len(words) != network.output.out_features:
        raise SimreaderError(
            f"The vocabulary {vocabulary_path} has {len(words)} words, but the weights in "
            f"{weights_path} are for {network.output.out_features}. Give the one that this model "
            "was trained with."
        )
    model = Model(
        network=network.eval(),
        vocabulary=Vocabulary(words),
        tokeniser=Tokeniser(lowercase=lowercase, trust_vocabulary=True),
    )
    record = ModelRecord(
        status="trained",
        shape=network.shape,
        vocabulary_size=len(words),
        tokeniser=model.tokeniser,
        notes=tuple(notes),
        imported_from=ImportOrigin(weights=weights_path.name, sha256=sha256(weights_path)),
    )
    if validation_text:
        result = _validate(model, validation_text)
        record = replace(record, valid_perplexity=result.perplexity, evaluation=(result,))
    save_model(folder, model, record)
    return model


def _validate(model: Model, text_folder: Path) -> Evaluation:
    """Measure a model on a text's validation part, sentence by sentence as for a model of ours."""
    model_ids = model.vocabulary.encode(Vocabulary.load(text_folder).words)
    valid = as_sentences(load_streams(text_folder)["valid"])
    sentences = [model_ids[sentence] for sentence in valid]
    predictions = predict(model.network, sentences, model.vocabulary.eos)
    return Evaluation(
        part="valid",
        language=read_json(text_folder / "text.json")["settings"]["language"],
        perplexity=perplexity([prediction.surprisal for prediction in predictions]),
        unknown=float(np.mean(np.concatenate(sentences) == model.vocabulary.unk)),
    )


def _read_vocabulary(path: Path) -> list[str]:
    """Read a file that has one word a line, in the order of the weights' rows."""
    lines = read_text(path).rstrip(" \t\n").split("\n")
    words = [line.strip(" \t") for line in lines]
    for number, word in enumerate(words, 1):
        if not word or re.search("[ \t]", word):
            raise SimreaderError(f"{path}, line {number}: a vocabulary has one word on each line.")
    commonest, occurrences = Counter(words).most_common(1)[0]
    if occurrences > 1:
        second_index = words.index(commonest, words.index(commonest) + 1)
        raise SimreaderError(
            f"{path}, line {second_index + 1}: '{commonest}' is in the vocabulary twice."
        )
    if missing := sorted({EOS, UNK} - set(words)):
        raise SimreaderError(f"The vocabulary {path} lacks {missing[0]}, which scoring needs.")
    return words


def _read_weights(path: Path) -> SavedWeights:
    with path.open("rb") as file:
        # A safetensors file opens with eight bytes of length, and then its header in JSON.
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if is_safetensors:
            return SavedWeights(tensors=safetensors.torch.load_file(path), rnn_modes=set())
        return read_pickle(path)
    except Exception as error:  # a damaged pickle can raise anything
        raise SimreaderError(
            f"{path} cannot be read as safetensors or as a file of torch.save's: {error}"
        ) from error


def _read_network(path: Path, nonlinearity: str | None) -> Network:
    """Build the network that a file's weights fit, and give it those weights."""
    saved = _read_weights(path)
    weights = _under_our_names(path, saved.tensors)
    # safetensors keeps one copy of a tied matrix, under either name.
    matrices = [weights[name] for name in ("embedding.weight", "output.weight") if name in weights]
    try:
        embedding = matrices[0]
        output = matrices[-1]
        gate_rows, size = weights["rnn.weight_hh_l0"].shape
        architecture = _ARCHITECTURE_BY_GATES[gate_rows // size]
        if architecture == "srn" and _uses_relu(path, saved.rnn_modes, nonlinearity):
            architecture = "srn_relu"
        shape = NetworkSpec(
            type=architecture,
            size=size,
            layers=sum(1 for name in weights if re.fullmatch(r"rnn\.weight_hh_l\d+", name)),
            dropout=0.0,
            embedding_size=embedding.shape[1],
            tied=embedding.shape == output.shape and torch.equal(embedding, output),
        )
        network = build_network(shape, len(embedding))
        set_weights(network, {"embedding.weight": embedding, **weights})
    except (IndexError, KeyError, ValueError) as error:
        raise _unknown_layout(path, str(error), weights) from error
    if unused := weights.keys() - network.state_dict().keys():
        raise _unknown_layout(path, f"there is no place for {', '.join(sorted(unused))}", weights)
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise SimreaderError(f"{path} holds weights that are not numbers: the model has diverged.")
    return network


def _uses_relu(path: Path, rnn_modes: set[str], nonlinearity: str | None) -> bool:
    """Say whether an Elman network uses ReLU. A whole module says so, but bare weights do not."""
    if not rnn_modes and not nonlinearity:
        log.warning("%s does not say whether it uses tanh or relu. Taking tanh.", path)
    return "RNN_RELU" in rnn_modes or nonlinearity == "relu"


def _under_our_names(path: Path, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the weights in float32, without the prefix that a checkpoint or DataParallel adds."""
    first_weight = "rnn.weight_ih_l0"
    prefixes = [name.removesuffix(first_weight) for name in tensors if name.endswith(first_weight)]
    if len(prefixes) != 1:
        raise _unknown_layout(path, f"{len(prefixes)} tensors are called {first_weight}", tensors)
    (prefix,) = prefixes
    weights = {}
    for name, tensor in tensors.items():
        if name.startswith(prefix):
            layer, dot, rest = name.removeprefix(prefix).partition(".")
            weights[_OUR_LAYER_NAMES.get(layer, layer) + dot + rest] = tensor.float()
    return weights


def _unknown_layout(path: Path, reason: str, tensors: dict[str, Tensor]) -> SimreaderError:
    names = ", ".join(list(tensors)[:20]) or "no tensors"
    return SimreaderError(
        f"{path} is not an LSTM, GRU or Elman model of an `encoder`, an `rnn` and a `decoder` "
        f"({reason}). It holds: {names}."
    )
