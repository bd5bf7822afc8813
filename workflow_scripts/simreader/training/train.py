"""The job that trains one model, or a pack of them, and stores each."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from signal import Signals

import torch

from simreader.core import keeping, migration, read_json, sha256, write_json
from simreader.core.files import is_whole
from simreader.core.model_specs import WEIGHTS, Pack, Tokeniser, Training
from simreader.corpora.streams import Stream, as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.device import choose_device, device_name
from simreader.models.networks import build_network
from simreader.models.predict import perplexity, predict
from simreader.models.record import has_diverged, read_record
from simreader.models.store import Model, save_model
from simreader.training.batches import Epoch
from simreader.training.checkpoint import remove_checkpoints
from simreader.training.interleave import take_turns
from simreader.training.loop import Trainer, deferred_signals
from simreader.training.progress import Progress
from simreader.training.rate_search import picked_rate
from simreader.training.select_step import case_of, usable_forms
from simreader.training.stages import take_over
from simreader.training.step_options import Form

log = logging.getLogger(__name__)


def train_model(spec: Training) -> None:
    """A model that diverges is stored as such, and its job succeeds, so that the rest go on."""
    _train_together([spec])


def train_pack(pack: Pack) -> None:
    _train_together(pack.members)
    write_json(pack.outputs[0], {"models": [each.folder.name for each in pack.members]})


def _train_together(specs: Sequence[Training]) -> None:
    if due := [spec for spec in specs if not _is_finished(spec)]:
        device = choose_device(due[0].compute.device)
        cases = [case_of(spec, len(Vocabulary.load(Path(spec.corpus)))) for spec in due]
        forms = {case: usable_forms(case, due[0].compute, device) for case in dict.fromkeys(cases)}
        with deferred_signals() as received:
            runs = zip(due, cases, strict=True)
            take_turns((_train(spec, device, forms[case], received) for spec, case in runs), device)
    for spec in specs:
        remove_checkpoints(spec.folder)


def _is_finished(spec: Training) -> bool:
    """Say whether the model is whole. If it is not, what there is of it is set aside."""
    migration.restore_spares(spec.folder)
    if all(map(is_whole, spec.outputs)):
        return True
    for path in filter(Path.exists, spec.outputs):
        keeping.set_aside(path, "belongs to a model that is not whole")
    return False


def _train(
    spec: Training, device: torch.device, forms: Sequence[Form], received: Sequence[Signals]
) -> Iterator[None]:
    schedule = spec.schedule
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
    progress = Progress(rate)
    if not is_lost:
        trainer = Trainer(spec, network, epoch, rate, forms)
        progress = yield from trainer.steps(lambda: _perplexity(model, valid), received)

    kept = progress.best_perplexity
    if schedule.keep == "last" and progress.curve:
        kept = progress.curve[-1]["valid_perplexity"]
    # Guessing blindly gives a perplexity of the vocabulary's size.
    diverged = not (math.isfinite(progress.bits) and kept <= len(vocabulary))
    if diverged:
        log.warning(
            "%s diverged, and is left out of every figure and fit. Its settings: %s, %s, rate %g.",
            spec.folder.name, spec.shape, schedule, rate,
        )  # fmt: skip
    parts = {} if diverged else dict(sorted(streams.items()))
    evaluation = {name: _evaluated(model, stream) for name, stream in parts.items()}
    save_model(
        spec.folder,
        model,
        "diverged" if diverged else "trained",
        notes=sorted(
            {*corpus["notes"], *(read_record(Path(spec.start))["notes"] if spec.start else ())}
        ),
        after=spec.start and Path(spec.start).name,
        after_sha256=spec.start and sha256(Path(spec.start, WEIGHTS)),
        seed=spec.seed,
        schedule=asdict(schedule) | {"learning_rate": rate},
        curve=[{k: v for k, v in row.items() if k != "seconds"} for row in progress.curve],
        best_epoch=progress.best_epoch,
        valid_perplexity=None if diverged else kept,
        evaluation=evaluation,
        corpus={key: corpus[key] for key in ("settings", "texts", "languages")},
        device=device_name(device),
        step=progress.forms,
        mixed_precision=any("bfloat16" in name for name in progress.forms),
        threads=torch.get_num_threads(),
    )


def _perplexity(model: Model, stream: Stream) -> float:
    predictions = predict(model.network, as_sentences(stream), model.vocabulary.eos)
    return perplexity([prediction.surprisal for prediction in predictions])


def _evaluated(model: Model, stream: Stream) -> dict[str, float]:
    unknown = (stream == model.vocabulary.unk).sum() / (stream != model.vocabulary.eos).sum()
    return {"perplexity": _perplexity(model, stream), "unknown": float(unknown)}
