"""The training loop."""

import logging
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager

import torch
from tqdm import tqdm

from simreader.core import SimreaderError, write_bytes
from simreader.core.model_specs import TrainingSpec
from simreader.models.networks import Network
from simreader.models.snapshots import Snapshot, save_snapshot
from simreader.models.store import copy_weights, set_weights
from simreader.training.batches import Epoch, SnapshotPoint, Window
from simreader.training.checkpoint import (
    Checkpoint,
    get_random_states,
    latest_checkpoint,
    save_checkpoint,
    set_random_states,
)
from simreader.training.optimisers.base import build_optimiser
from simreader.training.progress import Progress
from simreader.training.status import reporting_status
from simreader.training.step_options import StepOptions

# Reading the loss makes a GPU wait, so it is done only this often.
_STEPS_BETWEEN_LOSS_CHECKS = 50

log = logging.getLogger(__name__)


class Trainer:
    """The training of one network, from its folder's latest checkpoint if there is one."""

    def __init__(
        self,
        spec: TrainingSpec,
        network: Network,
        epoch: Epoch,
        rate: float,
        usable_options: Sequence[StepOptions] = (StepOptions(),),
    ) -> None:
        """Set up training with the first of the options, or the checkpoint's if they are usable."""
        self._spec = spec
        self._network = network
        self._epoch = epoch
        self._progress = Progress(rate=rate)
        self._best_weights: dict[str, torch.Tensor] = {}
        self._state = network.initial_state(spec.schedule.batch_size)
        self._total_steps = spec.schedule.epochs * len(epoch)
        self._snapshot_points = epoch.snapshot_points(spec.snapshots) if spec.snapshots else {}

        checkpoint = latest_checkpoint(spec.folder)
        last_used = checkpoint.progress.last_step_options if checkpoint else None
        options_by_name = {options.name: options for options in usable_options}
        options = usable_options[0]
        if last_used in options_by_name:
            options = options_by_name[last_used]
        self._optimiser = build_optimiser(network, spec.schedule, options, self._total_steps)
        if checkpoint:
            self._restore(checkpoint)
        if options.name != last_used:
            self._progress.forms.append(options.name)
        self._saved_at = time.monotonic()

    def steps(
        self, validate: Callable[[], float], stop_signals: Sequence[signal.Signals] = ()
    ) -> Generator[None, None, Progress]:
        """Train to the end, or until the loss is no number. The network then has the kept weights.

        This yields after each step, so that several models can take turns.

        Args:
            validate: Returns the network's validation perplexity.
            stop_signals: A list that others may add to. Once it has a signal, training saves and
                raises an error.
        """
        progress = self._progress
        epochs = self._spec.schedule.epochs
        bar = tqdm(
            desc=self._spec.folder.name,
            total=self._total_steps,
            initial=self._steps_done(),
            disable=None,
            leave=False,
        )
        with bar, reporting_status(progress, epochs, self._steps_done, self._total_steps):
            while progress.epoch <= epochs and progress.loss_is_finite:
                yield from self._run_epoch(bar, stop_signals)
                if progress.loss_is_finite:
                    self._finish_epoch(validate())
                    bar.set_postfix(perplexity=f"{progress.best_perplexity:.1f}")
        if self._best_weights:
            set_weights(self._network, self._best_weights)
        return progress

    def _steps_done(self) -> int:
        return (self._progress.epoch - 1) * len(self._epoch) + self._progress.window

    def _run_epoch(self, bar: tqdm, stop_signals: Sequence[signal.Signals]) -> Iterator[None]:
        """Train on the rest of the present epoch, or until the loss is no number."""
        progress = self._progress
        self._network.train()
        bits = torch.tensor(progress.bits, dtype=torch.float64, device=self._network.device)
        epoch_start = time.monotonic() - progress.seconds
        for window in self._epoch.windows(first=progress.window):
            bits += self._take_step(window).sum()
            progress.window += 1
            bar.update()
            if progress.window in self._snapshot_points:
                self._save_snapshot(self._snapshot_points[progress.window])

            # A signal can come at any moment, so the list is read once for both of its uses.
            stop_signal = stop_signals[0] if stop_signals else None
            ends_epoch = progress.window == len(self._epoch)
            must_save = stop_signal is not None or self._checkpoint_is_due(ends_epoch)
            if must_save or ends_epoch or progress.window % _STEPS_BETWEEN_LOSS_CHECKS == 0:
                progress.bits = bits.item()
                progress.seconds = time.monotonic() - epoch_start
                if not progress.loss_is_finite:
                    return
            if must_save:
                self._save_checkpoint()
            if stop_signal is not None:
                raise SimreaderError(
                    f"{self._spec.folder.name} was stopped by {stop_signal.name} in epoch "
                    f"{progress.epoch}, and saved. Run the same command to carry on."
                )
            yield

    def _take_step(self, window: Window) -> torch.Tensor:
        """Learn from one window, and return its surprisals."""
        if window.starts_phase:
            self._state = self._network.initial_state(self._spec.schedule.batch_size)
        steps_done = self._steps_done()
        rate = self._optimiser.scheduled_rate(self._progress.rate, steps_done)
        surprisal, self._state = self._optimiser.step(window, self._state, rate, steps_done)
        return surprisal

    def _finish_epoch(self, valid_perplexity: float) -> None:
        progress = self._progress
        schedule = self._spec.schedule
        is_best = progress.finish_epoch(
            tokens=self._epoch.tokens,
            valid_perplexity=valid_perplexity,
            schedule=schedule,
            last_rate=self._optimiser.scheduled_rate(progress.rate, self._steps_done() - 1),
        )
        if is_best and schedule.keep == "best":
            self._best_weights = copy_weights(self._network)
        log.info("%s", progress.curve[-1])
        self._write_curve()

    def _write_curve(self) -> None:
        # This does without pandas, whose import would be a tenth of a small model's cost.
        curve = self._progress.curve
        lines = ["\t".join(curve[0].keys())]
        for row in curve:
            lines.append("\t".join(f"{number:.10g}" for number in row.values()))
        write_bytes(self._spec.folder / "curve.tsv", ("\n".join(lines) + "\n").encode())

    def _save_snapshot(self, point: SnapshotPoint) -> None:
        epoch = self._progress.epoch
        tokens = (epoch - 1) * self._epoch.tokens + point.tokens
        snapshot = Snapshot(tokens=tokens, epoch=epoch, phase=point.phase + 1)
        save_snapshot(self._spec.folder, snapshot, self._network)

    def _checkpoint_is_due(self, ends_epoch: bool) -> bool:
        interval = 60 * self._spec.compute.checkpoint_minutes
        if ends_epoch:
            # Validation takes long and cannot be resumed, so a run that is long enough to have
            # checkpoints at all takes one before it.
            interval /= 10
        return time.monotonic() - self._saved_at > interval

    def _save_checkpoint(self) -> None:
        checkpoint = Checkpoint(
            progress=self._progress,
            weights=copy_weights(self._network),
            best_weights=self._best_weights,
            state=self._state,
            random_states=get_random_states(self._network.device),
            optimiser_buffers=self._optimiser.buffers,
        )
        save_checkpoint(self._spec.folder, checkpoint)
        self._saved_at = time.monotonic()

    def _restore(self, checkpoint: Checkpoint) -> None:
        device = self._network.device
        self._progress = checkpoint.progress
        self._best_weights = checkpoint.best_weights
        self._state = tuple(part.to(device) for part in checkpoint.state)
        set_weights(self._network, checkpoint.weights)
        for name, buffer in checkpoint.optimiser_buffers.items():
            self._optimiser.buffers[name] = buffer.to(device)
        set_random_states(checkpoint.random_states, device)
        log.info("Resuming in epoch %d, at window %d.", self._progress.epoch, self._progress.window)


@contextmanager
def deferred_signals() -> Iterator[list[signal.Signals]]:
    """Collect requests to stop in a list, so that the step under way can end and be saved."""
    received: list[signal.Signals] = []

    def note_signal(number: int, _frame: object) -> None:
        received.append(signal.Signals(number))

    earlier_handlers = {}
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        earlier_handlers[stop_signal] = signal.signal(stop_signal, note_signal)
    try:
        yield received
    finally:
        for stop_signal, handler in earlier_handlers.items():
            signal.signal(stop_signal, handler)
