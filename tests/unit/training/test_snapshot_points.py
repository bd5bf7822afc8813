"""An epoch says after which of its steps a snapshot is due."""

import math

import numpy as np
import torch

from simreader.training.batches import Epoch


def test_stops_fall_at_even_steps_and_at_each_phases_end():
    rng = np.random.default_rng(0)
    for _ in range(50):
        phases = [np.ones(rng.integers(4, 300), np.int32) for _ in range(rng.integers(1, 4))]
        epoch = Epoch(phases, 4, 5, torch.device("cpu"))
        snapshot_count = int(rng.integers(1, 9))
        stops = epoch.snapshot_points(snapshot_count)

        windows = list(epoch.windows())
        tokens_read = np.cumsum([window.targets.numel() for window in windows])
        phase_numbers = np.cumsum([window.starts_phase for window in windows]) - 1
        phase_ends = {step for step, window in enumerate(windows) if step and window.starts_phase}
        assert stops == {step: (tokens_read[step - 1], phase_numbers[step - 1]) for step in stops}
        assert phase_ends < set(stops)
        assert np.diff([0, *stops]).max() <= math.ceil(len(epoch) / snapshot_count)
        assert stops[len(epoch)][0] == epoch.tokens
