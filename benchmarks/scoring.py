"""Scoring with entropy, and adaptation, for an LSTM of 2 x 650 with 50,000 words."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.baselines import UsualModel, usual_reading
from benchmarks.timing import Options, Row, Run, race, seconds
from simreader.core.model_specs import NetworkSpec, Tokeniser
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.networks import build_network
from simreader.models.predict import predict
from simreader.models.store import Model
from simreader.planning.cost import flop_per_token
from simreader.scoring.adaptation import AdaptiveReader

SHAPE = NetworkSpec(type="lstm", size=650, layers=2, dropout=0.0)
VOCABULARY = Vocabulary(["<eos>", "<unk>", *(f"w{number}" for number in range(2, 50_000))])
_LENGTHS = [12, 22, 17, 7, 27, 17]  # 17 words on average, as in the reference sentences
_TOKENS_A_SENTENCE = 18  # with its <eos>
_MAKE_PEER_MODEL = (
    "import model, torch; torch.save(model.RNNModel('LSTM', 50000, 650, 650, 2), 'm')"
)


def scoring(options: Options) -> Iterator[Row]:
    """Time the scoring of sentences, which ours takes in batches."""
    network = build_network(SHAPE, len(VOCABULARY)).to(options.device)
    sentences = _random_sentences(24 if options.quick else 480)
    yield _compare(
        options,
        run_simreader=lambda: predict(network, sentences, VOCABULARY.eos, entropy=True),
        sentence_count=len(sentences),
        adapting=False,
    )


def adaptation(options: Options) -> Iterator[Row]:
    """Time the scoring of sentences with a step of learning after each."""
    network = build_network(SHAPE, len(VOCABULARY)).to(options.device)
    reader = AdaptiveReader(Model(network, VOCABULARY, Tokeniser()), rate=1.0)
    sentences = _random_sentences(2 if options.quick else 6)
    yield _compare(
        options,
        run_simreader=lambda: reader.read(sentences, entropy=True),
        sentence_count=len(sentences),
        adapting=True,
    )


def _random_sentences(count: int) -> list[Stream]:
    random = np.random.default_rng(0)
    lengths = np.resize(_LENGTHS, count)
    return [random.integers(2, len(VOCABULARY), length, dtype=np.int32) for length in lengths]


def _compare(options: Options, run_simreader: Run, sentence_count: int, adapting: bool) -> Row:
    """Return each contender's time for a sentence, and the ratios between them."""
    usual_model = UsualModel(SHAPE, len(VOCABULARY)).to(options.device)
    usual_sentences = [
        torch.tensor([0, *sentence, 0], device=options.device)
        for sentence in _random_sentences(2 if options.quick else 6)
    ]
    runs = {
        "usual": lambda: usual_reading(usual_model, usual_sentences, adapting),
        "ours": run_simreader,
    }
    flop: float = _TOKENS_A_SENTENCE * flop_per_token(SHAPE, len(VOCABULARY))
    if not adapting:
        flop /= 3  # the forward pass is a third of a training step
    times = race(runs, options, flop)
    times["usual"] /= len(usual_sentences)
    times["ours"] /= sentence_count
    if options.peer:
        times["peer"] = _peer_seconds(options.peer.resolve(), options, adapting)

    row: Row = {f"{name} ms a sentence": 1e3 * taken for name, taken in times.items()}
    row["usual / ours"] = times["usual"] / times["ours"]
    if options.peer:
        row["peer / ours"] = times["peer"] / times["ours"]
    row["ours / floor"] = times["ours"] / times["floor"]
    return row


def _peer_seconds(peer: Path, options: Options, adapting: bool) -> float:
    """Return neural-complexity's time for a sentence.

    It comes from the difference between a long run and a short one, which leaves out the start-up.
    """
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(peer), os.environ.get("PYTHONPATH", "")]),
        "OMP_NUM_THREADS": str(torch.get_num_threads()),
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",  # for the file that is made just below
    }
    arguments = [str(peer / "main.py"), "--test", "--words", "--single", "--model_file", "m"]
    arguments += ["--vocab_file", "vocabulary", "--data_dir", ".", "--testfname", "text"]
    if adapting:
        arguments += ["--adapt", "--adapted_model", "adapted"]
    if options.on_gpu:
        arguments.append("--cuda")

    with tempfile.TemporaryDirectory() as folder:

        def run_python(arguments: list[str]) -> None:
            command = [sys.executable, *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

        def seconds_for(sentence_count: int) -> float:
            lines = []
            for sentence in _random_sentences(sentence_count):
                lines.append(" ".join(VOCABULARY.words[token] for token in sentence))
            Path(folder, "text").write_text("\n".join(lines))
            return seconds(lambda: run_python(arguments))

        run_python(["-c", _MAKE_PEER_MODEL])
        Path(folder, "vocabulary").write_text("\n".join(VOCABULARY.words))
        seconds_for(6)  # fills the caches
        short_run = seconds_for(6)
        long_run = seconds_for(42)
    return (long_run - short_run) / (42 - 6)
