"""The fused step against the plain one, an epoch's windows, and the loop's schedule."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import TrainingSpec
from simreader.core.tables import read_table
from simreader.training.batches import Epoch
from simreader.training.kernels.output_layer import CpuOutputLayer
from simreader.training.kernels.sgd_step import SgdStep
from simreader.training.kernels.thin_output_layer import ThinOutputLayer
from simreader.training.loop import Trainer
from simreader.training.progress import Progress
from support.helpers import SHAPES, random_model, random_sentences
from support.plain import plain_step
from support.training_setups import CPU, SCHEDULE, skewed_windows


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize(
    ("batch_size", "build_output"),
    [(1, CpuOutputLayer), (70, CpuOutputLayer), (2, lambda layer, _: ThinOutputLayer(layer))],
    ids=["one block of rows", "several blocks", "thin"],
)
@pytest.mark.parametrize(("scale", "clip"), [(1, 0.25), (1, 1e3), (300, 0.25)])
def test_the_fused_step_equals_the_plain_one(architecture, batch_size, build_output, scale, clip):
    network = random_model(SHAPES[architecture], size=2300).network.train()
    network.output.weight.data *= scale  # at 300, logits run into the thousands
    reference = copy.deepcopy(network)
    first_embedding = network.embedding.weight.clone()
    step = SgdStep(network, clip, build_output(network.output, 6 * batch_size))
    state = reference_state = network.initial_state(batch_size)
    windows = skewed_windows(25, bptt=6, batch_size=batch_size, vocabulary_size=2300)
    rate = 0.5 if clip < 1 else 0.2
    for number, window in enumerate(windows if scale == 1 else windows[:5]):
        torch.manual_seed(number)
        bits, state = step(window.inputs, window.targets, state, rate)
        torch.manual_seed(number)
        expected, reference_state = plain_step(
            reference, window.inputs, window.targets, reference_state, rate=rate, clip=clip
        )
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(network.state_dict(), reference.state_dict(), atol=2e-5, rtol=1e-5)
    assert (network.embedding.weight - first_embedding).abs().max() > 1e-3


@pytest.mark.parametrize("seed", range(10))
def test_an_epoch_predicts_each_token_once_from_the_one_before(seed):
    random = np.random.default_rng(seed)
    length, batch_size, bptt = random.integers([20, 1, 1], [300, 9, 12]).tolist()
    epoch = Epoch([np.arange(1, length + 1, dtype=np.int32)], batch_size, bptt, CPU)
    inputs = torch.cat([window.inputs for window in epoch.windows()])
    targets = torch.cat([window.targets for window in epoch.windows()])
    assert torch.equal(inputs + 1, targets)
    assert targets.T.flatten().tolist() == list(range(1, length - length % batch_size + 1))
    assert epoch.tokens == targets.numel()


def test_phases_come_in_turn():
    phases = [np.full(60, 2, dtype=np.int32), np.full(20, 3, dtype=np.int32)]
    windows = list(Epoch(phases, batch_size=4, bptt=5, device=CPU).windows())
    assert [window.targets.unique().tolist() for window in windows] == [[2], [2], [2], [3]]
    assert [window.starts_phase for window in windows] == [True, False, False, True]


def test_too_little_text_for_a_batch_is_an_error():
    with pytest.raises(SimreaderError, match="too few for a batch of 64"):
        Epoch([np.zeros(9, dtype=np.int32)], batch_size=64, bptt=5, device=CPU)


def test_the_rate_is_quartered_after_three_epochs_without_gain():
    progress = Progress(rate=20)
    schedule = replace(SCHEDULE, patience=3, decay=4)
    for perplexity in [9, 8, 8, 9, 7, 8, 8, math.nan, 8, 8, 8, 8]:
        progress.finish_epoch(
            tokens=1, valid_perplexity=perplexity, schedule=schedule, last_rate=progress.rate
        )
    assert [row["learning_rate"] for row in progress.curve] == [20] * 8 + [5] * 3 + [1.25]
    assert (progress.best_epoch, progress.best_perplexity) == (5, 7)


def test_the_best_weights_are_kept():
    network = random_model(SHAPES["srn"]).network
    schedule = replace(SCHEDULE, bptt=3, batch_size=2, epochs=3)
    spec = TrainingSpec(corpus="corpus-0", shape=SHAPES["srn"], schedule=schedule, seed=1)
    epoch = Epoch(random_sentences([60]), batch_size=2, bptt=3, device=CPU)
    perplexities = iter([9, 7, 8])
    weights_by_epoch = []

    def validate():
        weights_by_epoch.append(network.output.weight.clone())
        return next(perplexities)

    list(Trainer(spec, network, epoch, rate=1).steps(validate))
    is_kept = [torch.equal(network.output.weight, weight) for weight in weights_by_epoch]
    assert is_kept == [False, True, False]
    assert list(read_table(spec.folder / "curve.tsv").valid_perplexity) == [9, 7, 8]
