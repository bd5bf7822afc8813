"""The training loop."""

import logging
import math
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from tqdm import tqdm

from simreader.core import SimreaderError, write_bytes
from simreader.core.model_specs import Training
from simreader.models.networks import Network
from simreader.models.snapshots import Snapshot, save_snapshot
from simreader.models.store import copy_weights, set_weights
from simreader.training import checkpoint as checkpoints
from simreader.training.batches import Epoch
from simreader.training.checkpoint import Checkpoint, latest_checkpoint, save_checkpoint
from simreader.training.optimiser import build_optimiser
from simreader.training.progress import Progress
from simreader.training.status import metered
from simreader.training.step_options import Form

# Looking at the loss makes a GPU wait, so it is done only this often.
_STEPS_BETWEEN_LOOKS = 50

log = logging.getLogger(__name__)


class Trainer:
    """Trains a network, from its folder's latest checkpoint if there is one."""

    def __init__(
        self,
        spec: Training,
        network: Network,
        epoch: Epoch,
        rate: float,
        forms: Sequence[Form] = (Form(),),
    ) -> None:
        """It keeps its checkpoint's form if that is among `forms`, or else takes the first."""
        self._spec, self._network, self._epoch = spec, network, epoch
        self._folder: Path = spec.folder
        self._progress = Progress(rate)
        self._best: dict[str, torch.Tensor] = {}
        self._state = network.initial_state(spec.schedule.batch_size)
        steps = spec.schedule.epochs * len(epoch)
        checkpoint = latest_checkpoint(self._folder)
        earlier = checkpoint.progress.forms[-1:] if checkpoint else []
        form = next((each for each in forms if each.name in earlier), forms[0])
        self._optimiser = build_optimiser(network, spec.schedule, form, steps)
        if checkpoint:
            self._restore(checkpoint)
        self._progress.forms += [form.name] * (form.name not in earlier)
        self._saved_at = time.monotonic()
        self._stops = epoch.stops(spec.snapshots) if spec.snapshots else {}

    @property
    def _done(self) -> int:
        return (self._progress.epoch - 1) * len(self._epoch) + self._progress.window

    def steps(
        self, validate: Callable[[], float], received: Sequence[signal.Signals] = ()
    ) -> Generator[None, None, Progress]:
        """Train to the end, or until the loss is no number. The network then has the kept weights.

        It yields after each step. Once a signal is `received`, it saves and stops.
        """
        progress, schedule = self._progress, self._spec.schedule
        done, total = self._done, self._optimiser.steps
        bar = tqdm(desc=self._folder.name, total=total, initial=done, disable=None, leave=False)
        meter = metered(progress, schedule.epochs, lambda: self._done, total)
        with bar, meter:
            while progress.epoch <= schedule.epochs and math.isfinite(progress.bits):
                yield from self._run_epoch(bar, received)
                if math.isfinite(progress.bits):
                    rate = self._optimiser.rate(progress.rate, self._done - 1)
                    is_best = progress.finish_epoch(self._epoch.tokens, validate(), schedule, rate)
                    if is_best and schedule.keep == "best":
                        self._best = copy_weights(self._network)
                    log.info("%s", progress.curve[-1])
                    bar.set_postfix(perplexity=f"{progress.best_perplexity:.1f}")
                    self._write_curve()
        if self._best:
            set_weights(self._network, self._best)
        return progress

    def _run_epoch(self, bar: tqdm, received: Sequence[signal.Signals]) -> Iterator[None]:
        progress, network = self._progress, self._network
        network.train()
        bits = torch.tensor(progress.bits, dtype=torch.float64, device=network.device)
        start = time.monotonic() - progress.seconds
        for window in self._epoch.windows(progress.window):
            if window.starts_phase:
                self._state = network.initial_state(self._spec.schedule.batch_size)
            rate = self._optimiser.rate(progress.rate, self._done)
            surprisal, self._state = self._optimiser.step(window, self._state, rate, self._done)
            bits += surprisal.sum()
            progress.window += 1
            bar.update()
            if progress.window in self._stops:
                tokens, phase = self._stops[progress.window]
                tokens += (progress.epoch - 1) * self._epoch.tokens
                save_snapshot(self._folder, Snapshot(tokens, progress.epoch, phase + 1), network)
            now, stop = time.monotonic(), list(received)
            # Validation takes long and cannot be resumed, so a run that is long enough to have
            # checkpoints at all takes one before it.
            is_last = progress.window == len(self._epoch)
            wait = 60 * self._spec.compute.checkpoint_minutes / (10 if is_last else 1)
            must_save = bool(stop) or now - self._saved_at > wait
            if must_save or is_last or progress.window % _STEPS_BETWEEN_LOOKS == 0:
                progress.bits, progress.seconds = bits.item(), now - start
                if not math.isfinite(progress.bits):
                    return
            if must_save:
                self._save()
            if stop:
                raise SimreaderError(
                    f"{self._folder.name} was stopped by {stop[0].name} in epoch "
                    f"{progress.epoch}, and saved. Run the same command to carry on."
                )
            yield

    def _save(self) -> None:
        weights, states = (
            copy_weights(self._network),
            checkpoints.random_states(self._network.device),
        )
        parts = self._progress, weights, self._best, self._state, states, self._optimiser.memory
        save_checkpoint(self._folder, Checkpoint(*parts))
        self._saved_at = time.monotonic()

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._progress, self._best = checkpoint.progress, checkpoint.best_weights
        self._state = tuple(part.to(self._network.device) for part in checkpoint.state)
        set_weights(self._network, checkpoint.weights)
        for name, each in checkpoint.memory.items():
            self._optimiser.memory[name] = each.to(self._network.device)
        checkpoints.set_random_states(checkpoint.random_states, self._network.device)
        log.info("Resuming in epoch %d, at window %d.", self._progress.epoch, self._progress.window)

    def _write_curve(self) -> None:
        # Not with pandas, whose import would be a tenth of a small model's cost.
        curve = self._progress.curve
        rows = [list(curve[0]), *([f"{value:.10g}" for value in row.values()] for row in curve)]
        write_bytes(self._folder / "curve.tsv", "".join("\t".join(r) + "\n" for r in rows).encode())


@contextmanager
def deferred_signals() -> Iterator[list[signal.Signals]]:
    """Collect requests to stop, so that the step under way can end and be saved."""
    received: list[signal.Signals] = []
    earlier = {
        each: signal.signal(each, lambda number, _: received.append(signal.Signals(number)))
        for each in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield received
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)
