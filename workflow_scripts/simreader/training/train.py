"""The job that trains one model, or a pack of them, and stores each."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from signal import Signals

import torch

from simreader.core import keeping, migration, read_json, sha256, write_json
from simreader.core.files import is_whole
from simreader.core.model_specs import WEIGHTS, PackSpec, Schedule, Tokeniser, TrainingSpec
from simreader.corpora.streams import Stream, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.device import choose_device, device_name
from simreader.models.networks import build_network
from simreader.models.record import CorpusRecord, Evaluation, ModelRecord, has_diverged
from simreader.models.store import Model, save_model
from simreader.training.batches import Epoch
from simreader.training.checkpoint import remove_checkpoints
from simreader.training.interleave import interleave
from simreader.training.loop import Trainer, deferred_signals
from simreader.training.progress import Progress
from simreader.training.rate_search import picked_rate
from simreader.training.select_step import step_case, usable_step_options
from simreader.training.stages import init_from_model
from simreader.training.step_options import StepCase, StepOptions, any_mixed_precision
from simreader.training.validation import have_same_sentences, stream_perplexity

log = logging.getLogger(__name__)


def train_model(spec: TrainingSpec) -> None:
    """Train and store one model.

    A model that diverges is stored as such, and its job succeeds, so that the rest go on.
    """
    _train_unfinished([spec])


def train_pack(pack: PackSpec) -> None:
    """Train several models in turns in this process, and store each in its own folder."""
    _train_unfinished(pack.members)
    write_json(pack.outputs[0], {"models": [spec.folder.name for spec in pack.members]})


def _train_unfinished(specs: Sequence[TrainingSpec]) -> None:
    unfinished = [spec for spec in specs if not _is_finished(spec)]
    if unfinished:
        _train_in_turns(unfinished)
    for spec in specs:
        remove_checkpoints(spec.folder)


def _is_finished(spec: TrainingSpec) -> bool:
    """Say whether the model is whole. If it is not, what there is of it is set aside."""
    migration.restore_spares(spec.folder)
    if all(is_whole(path) for path in spec.outputs):
        return True
    for path in spec.outputs:
        if path.exists():
            keeping.set_aside(path, "belongs to a model that is not whole")
    return False


def _train_in_turns(specs: Sequence[TrainingSpec]) -> None:
    compute = specs[0].compute
    device = choose_device(compute.device)
    cases = [step_case(spec, len(Vocabulary.load(Path(spec.corpus)))) for spec in specs]
    options_by_case: dict[StepCase, list[StepOptions]] = {}
    for case in cases:
        if case not in options_by_case:
            options_by_case[case] = usable_step_options(case, compute, device)
    with deferred_signals() as stop_signals:
        runs = [
            _train(spec, device, options_by_case[case], stop_signals)
            for spec, case in zip(specs, cases, strict=True)
        ]
        interleave(runs, device)


def _train(
    spec: TrainingSpec,
    device: torch.device,
    usable_options: Sequence[StepOptions],
    stop_signals: Sequence[Signals],
) -> Iterator[None]:
    """Build, train, evaluate and store one model. This yields after each training step."""
    corpus_folder = Path(spec.corpus)
    corpus = read_json(corpus_folder / "corpus.json")
    vocabulary = Vocabulary.load(corpus_folder)
    phases, valid, held_out = _load_corpus(corpus_folder)
    epoch = Epoch(phases, spec.schedule.batch_size, spec.schedule.bptt, device)
    rate = spec.schedule.learning_rate or picked_rate(Path(str(spec.search)))

    torch.manual_seed(spec.seed)
    network = build_network(spec.shape, len(vocabulary)).to(device)
    # What starts from a model that diverged has diverged too.
    start_has_diverged = spec.start is not None and has_diverged(spec.start)
    if spec.start and not start_has_diverged:
        vocabulary = init_from_model(network, vocabulary, Path(spec.start))
    model = Model(network, vocabulary, Tokeniser(**corpus["tokeniser"]))
    progress = Progress(rate=rate)
    if not start_has_diverged:
        trainer = Trainer(spec, network, epoch, rate, usable_options)
        validate = partial(stream_perplexity, network, valid, vocabulary.eos)
        progress = yield from trainer.steps(validate, stop_signals)

    valid_perplexity = _kept_perplexity(progress, spec.schedule)
    # Guessing blindly gives a perplexity of the vocabulary's size.
    has_learnt = progress.loss_is_finite and valid_perplexity <= len(vocabulary)
    evaluation = []
    if has_learnt:
        for name, stream in sorted(held_out.items()):
            # With one language, its validation text is the one that has just been scored.
            if have_same_sentences(stream, valid):
                perplexity = valid_perplexity
            else:
                perplexity = stream_perplexity(network, stream, vocabulary.eos)
            unknown = _unknown_share(stream, vocabulary)
            evaluation.append(Evaluation.of_stream(name, perplexity=perplexity, unknown=unknown))
    else:
        log.warning(
            "%s diverged, and is left out of every figure and fit. Its settings: %s, %s, rate %g.",
            spec.folder.name,
            spec.shape,
            spec.schedule,
            rate,
        )
    record = ModelRecord(
        status="trained" if has_learnt else "diverged",
        shape=spec.shape,
        vocabulary_size=len(vocabulary),
        tokeniser=model.tokeniser,
        notes=tuple(sorted(set(corpus["notes"]))),
        seed=spec.seed,
        schedule=replace(spec.schedule, learning_rate=rate),
        curve=[_without_time(row) for row in progress.curve],
        best_epoch=progress.best_epoch,
        valid_perplexity=valid_perplexity if has_learnt else None,
        evaluation=tuple(evaluation),
        corpus=CorpusRecord.from_json(corpus),
        device=device_name(device),
        step=tuple(progress.forms),
        mixed_precision=any_mixed_precision(progress.forms),
        threads=torch.get_num_threads(),
    )
    if spec.start:
        record = _with_earlier_stage(record, Path(spec.start))
    save_model(spec.folder, model, record)


def _load_corpus(folder: Path) -> tuple[list[Stream], Stream, dict[str, Stream]]:
    """Return the phases of training, the validation text, and each language's held-out parts."""
    streams = load_streams(folder)
    phase_names = [f"train.{index}" for index in range(len(streams))]
    phases = [streams.pop(name) for name in phase_names if name in streams]
    valid = streams.pop("valid")
    return phases, valid, streams


def _kept_perplexity(progress: Progress, schedule: Schedule) -> float:
    """Return the validation perplexity of the weights that are stored."""
    if schedule.keep == "last" and progress.last_perplexity is not None:
        return progress.last_perplexity
    return progress.best_perplexity


def _without_time(row: dict[str, float]) -> dict[str, float]:
    """Leave the seconds out of a row of the curve, so that two runs give the same record."""
    return {column: number for column, number in row.items() if column != "seconds"}


def _with_earlier_stage(record: ModelRecord, earlier_folder: Path) -> ModelRecord:
    """Add to a record which model it went on from, and that model's notes."""
    notes = {*record.notes, *ModelRecord.load(earlier_folder).notes}
    return replace(
        record,
        notes=tuple(sorted(notes)),
        after=earlier_folder.name,
        after_sha256=sha256(earlier_folder / WEIGHTS),
    )


def _unknown_share(stream: Stream, vocabulary: Vocabulary) -> float:
    return float((stream == vocabulary.unk).sum() / (stream != vocabulary.eos).sum())
