"""Cuts an epoch into the windows that training steps take."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from simreader.core import Frozen, SimreaderError
from simreader.corpora.streams import Stream


class Window(Frozen):
    """The tokens of one training step, as (time, batch), and the tokens that follow them."""

    inputs: Tensor
    targets: Tensor
    starts_phase: bool = False  # and so does not go on from the state before it


class SnapshotPoint(NamedTuple):
    """How much of an epoch has been read at a point where a snapshot is due."""

    tokens: int
    phase: int  # that was read last, from 0


class Epoch:
    """One pass over the training text, which has several phases if its texts are read in turn.

    Each phase is cut into columns on its own, so all of its windows precede the next phase's.
    """

    def __init__(
        self, phases: list[Stream], batch_size: int, bptt: int, device: torch.device
    ) -> None:
        self._bptt = bptt
        self._grids = [_as_columns(phase, batch_size).to(device) for phase in phases]
        self._window_starts: list[tuple[int, int]] = []  # the phase and first row of each window
        for phase, grid in enumerate(self._grids):
            self._window_starts += [(phase, row) for row in range(0, len(grid) - 1, bptt)]

    def __len__(self) -> int:
        """Return the number of windows."""
        return len(self._window_starts)

    @property
    def tokens(self) -> int:
        """Return how many tokens are predicted in the epoch."""
        return sum(grid[1:].numel() for grid in self._grids)

    def windows(self, first: int = 0) -> Iterator[Window]:
        """Yield the windows in order, from the one with this index."""
        for phase, start in self._window_starts[first:]:
            rows = self._grids[phase][start : start + self._bptt + 1].long()
            yield Window(inputs=rows[:-1], targets=rows[1:], starts_phase=start == 0)

    def snapshot_points(self, count: int) -> dict[int, SnapshotPoint]:
        """Return the ends of `count` even stretches and of each phase, by the windows done."""
        stretch_ends = {math.ceil(len(self) * number / count) for number in range(1, count + 1)}
        points = {}
        tokens = 0
        for windows_done, (phase, start) in enumerate(self._window_starts, 1):
            rows, batch_size = self._grids[phase].shape
            rows_left = rows - 1 - start
            tokens += min(self._bptt, rows_left) * batch_size
            if windows_done in stretch_ends or rows_left <= self._bptt:
                points[windows_done] = SnapshotPoint(tokens=tokens, phase=phase)
        return points


def _as_columns(phase: Stream, batch_size: int) -> Tensor:
    """Cut a stream into columns, under one more row that holds the token before each."""
    length = len(phase) // batch_size
    if length == 0:
        raise SimreaderError(
            f"A part of the corpus has {len(phase)} tokens, too few for a batch of {batch_size}. "
            "Give it more text, or lower `batch_size`."
        )
    after_eos = torch.from_numpy(np.insert(phase, 0, 0))
    return after_eos.unfold(0, size=length + 1, step=length)[:batch_size].T.contiguous()
