"""The job that trains one model and stores it."""

import logging
import math
from dataclasses import asdict
from pathlib import Path

import torch

from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.files import read_json
from simreader.models.device import choose_device
from simreader.models.networks import build_network
from simreader.models.predict import perplexity, predict
from simreader.models.record import RECORD, has_diverged, read_record
from simreader.models.store import Model, save_model
from simreader.study.specs import Tokeniser, Training
from simreader.training.batches import Epoch
from simreader.training.checkpoint import remove_checkpoints
from simreader.training.loop import Trainer
from simreader.training.progress import Progress
from simreader.training.search import picked_rate
from simreader.training.stages import take_over

log = logging.getLogger(__name__)


def train_model(spec: Training) -> None:
    """A model that diverges is stored as such, and its job succeeds, so that the rest go on."""
    if not (spec.folder / RECORD).exists():
        _train(spec)
    remove_checkpoints(spec.folder)


def _train(spec: Training) -> None:
    schedule, device = spec.schedule, choose_device(spec.compute.device)
    corpus = read_json(Path(spec.corpus, "corpus.json"))
    vocabulary, streams = Vocabulary.load(Path(spec.corpus)), load_streams(Path(spec.corpus))
    phases = [streams.pop(f"train.{n}") for n in range(len(streams)) if f"train.{n}" in streams]
    epoch = Epoch(phases, schedule.batch_size, schedule.bptt, device)
    rate = schedule.learning_rate or picked_rate(Path(str(spec.search)))

    torch.manual_seed(spec.seed)
    network = build_network(spec.shape, len(vocabulary)).to(device)
    # What starts from a model that diverged has diverged too.
    is_lost = spec.start is not None and has_diverged(spec.start)
    if spec.start and not is_lost:
        vocabulary = take_over(network, vocabulary, Path(spec.start))
    model = Model(network, vocabulary, Tokeniser(**corpus["tokeniser"]))
    valid = streams.pop("valid")
    progress = (
        Progress(rate)
        if is_lost
        else Trainer(spec, network, epoch, rate).run(lambda: _perplexity(model, valid))
    )

    # Guessing blindly gives a perplexity of the vocabulary's size.
    diverged = not math.isfinite(progress.bits) or progress.best_perplexity > len(vocabulary)
    if diverged:
        log.warning(
            "%s diverged, and is left out of every figure and fit. Its settings: %s, %s, rate %g.",
            spec.folder.name, spec.shape, schedule, rate,
        )  # fmt: skip
    evaluation = {
        name: {"perplexity": _perplexity(model, stream), "unknown": _unknown_share(model, stream)}
        for name, stream in sorted(streams.items())
        if not diverged
    }
    save_model(
        spec.folder,
        model,
        "diverged" if diverged else "trained",
        notes=sorted(
            {*corpus["notes"], *(read_record(Path(spec.start))["notes"] if spec.start else ())}
        ),
        after=spec.start and Path(spec.start).name,
        seed=spec.seed,
        schedule=asdict(schedule) | {"learning_rate": rate},
        best_epoch=progress.best_epoch,
        valid_perplexity=None if diverged else progress.best_perplexity,
        evaluation=evaluation,
        corpus={key: corpus[key] for key in ("settings", "texts", "languages")},
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        mixed_precision=device.type == "cuda" and spec.compute.mixed_precision,
        threads=torch.get_num_threads(),
    )


def _perplexity(model: Model, stream: Stream) -> float:
    predictions = predict(model.network, as_sentences(stream), model.vocabulary.eos)
    return perplexity([prediction.surprisal for prediction in predictions])


def _unknown_share(model: Model, stream: Stream) -> float:
    return float((stream == model.vocabulary.unk).sum() / (stream != model.vocabulary.eos).sum())
