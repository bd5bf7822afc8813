"""Cuts an epoch into the windows that training steps take."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from simreader.core import Frozen, SimreaderError
from simreader.corpora.streams import Stream


class Window(Frozen):
    inputs: Tensor  # (time, batch)
    targets: Tensor
    starts_phase: bool = False  # and so does not go on from the state before it


class Epoch:
    """Each phase is cut into columns on its own, so all of its windows precede the next phase's."""

    def __init__(self, phases: list[Stream], columns: int, bptt: int, device: torch.device) -> None:
        self._bptt = bptt
        self._grids = [_grid(phase, columns).to(device) for phase in phases]
        starts = (range(0, len(grid) - 1, bptt) for grid in self._grids)
        self._places = [(phase, start) for phase, each in enumerate(starts) for start in each]

    def __len__(self) -> int:
        return len(self._places)

    @property
    def tokens(self) -> int:
        return sum(grid[1:].numel() for grid in self._grids)

    def stops(self, count: int) -> dict[int, tuple[int, int]]:
        """The ends of `count` even stretches and of each phase, as numbers of windows.

        With each go the tokens read up to there, and the phase that was read last.
        """
        ends = {-(-len(self) * number // count) for number in range(1, count + 1)}
        found, tokens = {}, 0
        for done, (phase, start) in enumerate(self._places, 1):
            length, columns = self._grids[phase].shape
            tokens += min(self._bptt, length - 1 - start) * columns
            if done in ends or start + self._bptt >= length - 1:
                found[done] = tokens, phase
        return found

    def windows(self, first: int = 0) -> Iterator[Window]:
        for phase, start in self._places[first:]:
            rows = self._grids[phase][start : start + self._bptt + 1].long()
            yield Window(rows[:-1], rows[1:], starts_phase=start == 0)


def _grid(phase: Stream, columns: int) -> Tensor:
    """The stream in columns, under one more row that holds the token before each."""
    length = len(phase) // columns
    if length == 0:
        raise SimreaderError(
            f"A part of the corpus has {len(phase)} tokens, too few for a batch of {columns}. "
            "Give it more text, or lower `batch_size`."
        )
    stream = torch.from_numpy(np.insert(phase, 0, 0))
    return stream.unfold(0, length + 1, length)[:columns].T.contiguous()
