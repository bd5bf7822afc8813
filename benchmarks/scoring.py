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
from simreader.planning.cost import flop_a_token
from simreader.scoring.adaptation import AdaptiveReader

SHAPE = NetworkSpec("lstm", 650, 2, 0.0)
VOCABULARY = Vocabulary(["<eos>", "<unk>", *(f"w{number}" for number in range(2, 50_000))])
_LENGTHS = [12, 22, 17, 7, 27, 17]  # 17 words on average, as in the reference sentences


def _sentences(count: int) -> list[Stream]:
    random = np.random.default_rng(0)
    return [
        random.integers(2, len(VOCABULARY), n, dtype=np.int32) for n in np.resize(_LENGTHS, count)
    ]


def scoring(options: Options) -> Iterator[Row]:
    network, sentences = (
        build_network(SHAPE, len(VOCABULARY)).to(options.device),
        _sentences(24 if options.quick else 480),
    )
    yield _compare(options, False, len(sentences), lambda: predict(network, sentences, 0, True))


def adaptation(options: Options) -> Iterator[Row]:
    network, sentences = build_network(SHAPE, len(VOCABULARY)).to(options.device), _sentences(6)
    reader = AdaptiveReader(Model(network, VOCABULARY, Tokeniser()), 1.0)
    sentences = sentences[:2] if options.quick else sentences
    yield _compare(options, True, len(sentences), lambda: reader.read(sentences, entropy=True))


def _compare(options: Options, adapting: bool, count: int, ours: Run) -> Row:
    usual = UsualModel(SHAPE, len(VOCABULARY)).to(options.device)
    few = [
        torch.tensor([0, *each, 0], device=options.device)
        for each in _sentences(2 if options.quick else 6)
    ]
    runs = {"usual": lambda: usual_reading(usual, few, adapting), "ours": ours}
    flop = 18 * flop_a_token(SHAPE, len(VOCABULARY)) / (1 if adapting else 3)
    times = race(runs, options, flop)
    times |= {"usual": times["usual"] / len(few), "ours": times["ours"] / count}
    if options.peer:
        times["peer"] = _peer_seconds(options.peer.resolve(), options, adapting)
    ratios = {
        f"{name} / ours": times[name] / times["ours"] for name in ("usual", "peer") if name in times
    }
    milliseconds: Row = {f"{name} ms a sentence": 1e3 * each for name, each in times.items()}
    return milliseconds | ratios | {"ours / floor": times["ours"] / times["floor"]}


def _peer_seconds(peer: Path, options: Options, adapting: bool) -> float:
    """The difference between a long run and a short one, which leaves out its start-up."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(peer), os.environ.get("PYTHONPATH", "")]),
        "OMP_NUM_THREADS": str(torch.get_num_threads()),
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",  # for the file that is made just below
    }
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str) -> None:
            command = [sys.executable, *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

        run(
            "-c", "import model, torch; torch.save(model.RNNModel('LSTM', 50000, 650, 650, 2), 'm')"
        )
        Path(folder, "vocabulary").write_text("\n".join(VOCABULARY.words))
        command = [str(peer / "main.py"), "--test", "--words", "--single", "--model_file", "m"]
        command += ["--vocab_file", "vocabulary", "--data_dir", ".", "--testfname", "text"]
        command += ["--adapt", "--adapted_model", "adapted"] if adapting else []
        command += ["--cuda"] if options.on_gpu else []
        times = []
        for count in (6, 6, 42):  # the first run fills the caches
            lines = (" ".join(VOCABULARY.words[n] for n in each) for each in _sentences(count))
            Path(folder, "text").write_text("\n".join(lines))
            times.append(seconds(lambda: run(*command)))
    return (times[2] - times[1]) / 36
