"""Scoring and adaptation with an LSTM of 2 x 650 and 50,000 words, and scoring with distilgpt2."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from importlib import import_module
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.agreement_items import agreement_sentences
from benchmarks.timing import Options, Peer, Row, Run, in_own_process, peak_mb, race, seconds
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
_PRETRAINED = "distilbert/distilgpt2"
_PEER_BATCH_SIZES = (4, 8, 16, 32, 64, 128)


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


def pretrained(options: Options) -> Iterator[Row]:
    """Time distilgpt2 on a factorial design against minicons, which must be installed.

    The batch size of minicons is chosen on a tenth of the sentences. It reads half of them before
    simreader and half after it, so that a change in the machine's speed falls on both.
    """
    peer = import_module("minicons.scorer").IncrementalLMScorer(_PRETRAINED, str(options.device))
    sentences = agreement_sentences(items=20 if options.quick else 500)
    sample = sentences[: len(sentences) // 10]
    first_half, second_half = sentences[: len(sentences) // 2], sentences[len(sentences) // 2 :]
    clock = time.perf_counter if options.on_gpu else time.process_time
    for is_corrected in (True, False):
        score = _pretrained_scorer(options, is_corrected)
        score_by_peer = partial(_score_by_minicons, peer, is_corrected)
        score_by_peer(4, sample[:4])  # touches its memory
        trials = {
            size: _timed(clock, partial(score_by_peer, size, sample))[1]
            for size in _PEER_BATCH_SIZES
        }
        batch_size = min(trials, key=lambda size: trials[size])
        first_bits, first_seconds = _timed(clock, partial(score_by_peer, batch_size, first_half))
        bits, our_seconds = _timed(clock, partial(score, sentences))
        last_bits, last_seconds = _timed(clock, partial(score_by_peer, batch_size, second_half))
        difference = np.abs(np.subtract(bits, first_bits + last_bits)).max()
        yield {
            "space correction": is_corrected,
            "sentences": len(sentences),
            "batch size of minicons": batch_size,
            "minicons s": first_seconds + last_seconds,
            "ours s": our_seconds,
            "minicons / ours": (first_seconds + last_seconds) / our_seconds,
            "largest difference in bits": f"{difference:.5f}",
        }


def sheet_length(options: Options) -> Iterator[Row]:
    """Measure distilgpt2's time and peak memory on a sheet, and on one ten times as long."""
    items = 5 if options.quick else 50
    for item_count in (items, 10 * items):
        yield in_own_process(_measure_sheet, options, item_count, torch.get_num_threads())


def _measure_sheet(options: Options, items: int, threads: int) -> Row:
    torch.set_num_threads(threads)
    score = _pretrained_scorer(options, is_corrected=True)
    before_mb = peak_mb()
    sentences = agreement_sentences(items)
    clock = time.perf_counter if options.on_gpu else time.process_time
    _, taken = _timed(clock, partial(score, sentences))
    row: Row = {"sentences": len(sentences), "s": taken, "loaded MB": before_mb}
    row["peak MB"] = peak_mb()
    row["tensors MB"] = _peak_tensors_mb(partial(score, sentences))
    return row


def _peak_tensors_mb(run: Run) -> float:
    """Return the most memory that new tensors hold at once during a call: the model's work."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        run()
    assert profile.kineto_results is not None
    changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return float(np.cumsum([event.nbytes() for event in changes]).max() / 1e6)


def _pretrained_scorer(options: Options, is_corrected: bool) -> Callable[[list[str]], list[float]]:
    """Return a function that gives each sentence's bits, by way of the table of its words."""
    from simreader import api  # A bare GPU node lacks what this needs.

    model = api.load_huggingface(
        _PRETRAINED,
        space_correction="minicons" if is_corrected else False,
        device=options.device.type,
    )

    def score(sentences: list[str]) -> list[float]:
        words = api.score(model, sentences, measures=["surprisal"])
        return list(words.groupby("sentence")["surprisal"].sum())

    score(agreement_sentences(items=1))  # touches its memory
    return score


def _score_by_minicons(
    peer: Any, is_corrected: bool, batch_size: int, sentences: list[str]
) -> list[float]:
    bits = []
    for batch in batched(sentences, batch_size):
        bits += peer.sequence_score(
            list(batch),
            reduction=lambda log_probs: -log_probs.sum().item(),
            base_two=True,
            bos_token=True,
            bow_correction=is_corrected,
        )
    return bits


def _timed[T](clock: Callable[[], float], run: Callable[[], T]) -> tuple[T, float]:
    start = clock()
    return run(), clock() - start


def _random_sentences(count: int) -> list[Stream]:
    random = np.random.default_rng(0)
    lengths = np.resize(_LENGTHS, count)
    return [random.integers(2, len(VOCABULARY), length, dtype=np.int32) for length in lengths]


def _compare(options: Options, run_simreader: Run, sentence_count: int, adapting: bool) -> Row:
    """Return each contender's time for a sentence, and the ratios between them."""
    usual_sentences = [
        [0, *sentence.tolist(), 0] for sentence in _random_sentences(2 if options.quick else 6)
    ]
    usual = Peer(
        options,
        "usual",
        "reading",
        shape=asdict(SHAPE),
        words=len(VOCABULARY),
        sentences=usual_sentences,
        adapting=adapting,
    )
    runs: dict[str, Run | Peer] = {"usual": usual, "ours": run_simreader}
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
