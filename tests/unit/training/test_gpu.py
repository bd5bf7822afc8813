"""The GPU's kernels against the plain step: `./run test tests/unit/training/test_gpu.py`.

What can run without a card runs on the CPU too.
"""

import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector
from torch.utils._python_dispatch import TorchDispatchMode

from simreader.models.architectures.recurrent import Recurrent, run_layer_by_layer
from simreader.models.device import choose_device
from simreader.models.predict import predict
from simreader.scoring.adaptation import AdaptiveReader
from simreader.training.batches import Window
from simreader.training.interleave import ExecutionStream
from simreader.training.kernels.cuda_graphs import GraphedStep
from simreader.training.kernels.gpu_output_layer import GpuOutputLayer
from simreader.training.kernels.output_layer import CpuOutputLayer
from simreader.training.kernels.sgd_step import SgdStep, index_add_by_product
from simreader.training.kernels.thin_output_layer import ThinOutputLayer
from simreader.training.optimisers.base import build_optimiser
from simreader.training.step_options import StepCase, StepOptions
from simreader.training.verify_step import verify_step
from support.helpers import SHAPES, random_model, random_sentences
from support.plain import plain_step
from support.training_setups import DEVICES, EVERY_SPEED_UP, SCHEDULE, needs_gpu


def network_on(device, architecture):
    model = random_model(replace(SHAPES[architecture], dropout=0.0), size=1100)
    return model.network.to(device).train()


@pytest.fixture(autouse=True)
def _on_a_stream_of_its_own():
    with ExecutionStream(choose_device("auto")).entered():
        yield


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("graphed", [False, True])
def test_steps_equal_the_plain_one_through_new_rates_states_and_short_windows(
    device, architecture, graphed, monkeypatch
):
    monkeypatch.setattr("simreader.training.kernels.gpu_output_layer._MAX_BLOCK_ROWS", 10)
    device = choose_device(device)
    network = network_on(device, architecture)
    reference = copy.deepcopy(network)
    first_state = network.initial_state(4)
    step = SgdStep(network, clip=0.25, output=GpuOutputLayer(network.output, torch.float32))
    if graphed:
        step = GraphedStep(step, window_shape=(6, 4), state=first_state, device=device)
    for number in range(30):
        rows = 3 if number % 10 == 9 else 7
        tokens = torch.randint(1100, (rows, 4), device=device)
        if number % 15 == 0:
            state = reference_state = first_state
            rate = 0.5 / (1 + number)
        bits, state = step(tokens[:-1], tokens[1:], state, rate)
        expected, reference_state = plain_step(
            reference, tokens[:-1], tokens[1:], reference_state, rate=rate, clip=0.25
        )
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(network.state_dict(), reference.state_dict(), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("device", "build_output"),
    [
        ("cpu", partial(CpuOutputLayer, rows=7)),
        ("cpu", partial(CpuOutputLayer, rows=400)),
        ("cpu", GpuOutputLayer),
        pytest.param("cuda", partial(GpuOutputLayer, fused_rows=24), marks=needs_gpu),
    ],
)
@pytest.mark.parametrize("architecture", SHAPES)
def test_a_mixed_step_goes_where_the_plain_one_does(device, build_output, architecture):
    network = network_on(choose_device(device), architecture)
    reference = copy.deepcopy(network)
    start = parameters_to_vector(network.parameters())
    tokens = torch.randint(1100, (7, 4), device=device)
    state = network.initial_state(4)
    output = build_output(network.output, dtype=torch.bfloat16)
    step = SgdStep(network, clip=0.25, output=output, mixed_precision=True)
    step(tokens[:-1], tokens[1:], state, rate=1)
    plain_step(reference, tokens[:-1], tokens[1:], state, rate=1, clip=0.25)
    actual = parameters_to_vector(network.parameters())
    expected = parameters_to_vector(reference.parameters())
    assert 0 < (actual - expected).norm() < 0.05 * (expected - start).norm()


def test_only_whole_windows_take_the_compiled_loss_which_no_timing_shapes(monkeypatch):
    compiled_shapes = []

    def compile_for_the_test(loss, **settings):
        assert settings == {"dynamic": False, "fullgraph": True, "options": {"deterministic": True}}

        def compiled(logits, targets):
            compiled_shapes.append(tuple(logits.shape))
            return loss(logits, targets)

        return compiled

    monkeypatch.setattr(torch, "compile", compile_for_the_test)
    output = GpuOutputLayer(torch.nn.Linear(8, 60), torch.bfloat16, fused_rows=24)
    for rows in (24, 8, 24, 20):
        output.backward(torch.randn(rows, 8), torch.randint(60, (rows,)))
    assert compiled_shapes == [(24, 64), (24, 64)]
    assert torch._dynamo.config.recompile_limit > 8


@pytest.mark.parametrize("architecture", ["srn", "lstm", "gru"])
@pytest.mark.parametrize("is_wrong", [False, True])
def test_the_check_covers_layers_that_run_one_by_one(architecture, is_wrong, monkeypatch):
    def forward_as_on_a_gpu(network, embedded, state):
        rnn = copy.copy(network.rnn)
        if is_wrong:
            rnn.dropout = 0.0
        hidden, state = run_layer_by_layer(rnn, network.dropout(embedded), state)
        return network.dropout(hidden), state

    monkeypatch.setattr(Recurrent, "forward", forward_as_on_a_gpu)
    monkeypatch.setattr("simreader.training.verify_step._SECONDS_OF_TIMING", 0.001)
    case = StepCase(shape=replace(SHAPES[architecture], layers=2), schedule=SCHEDULE, words=300)
    fault = verify_step(case, StepOptions(), choose_device("cpu")).fault
    assert fault.startswith("with dropout, it misses") if is_wrong else fault == ""


class OperationRecorder(TorchDispatchMode):
    """A context that notes the name of every operation that torch runs."""

    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        accumulates = "index_put" in operation.__name__ and arguments[3:4] == (True,)
        self.names.add("index_add" if accumulates else operation.__name__)
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize(
    "build_output",
    [
        ThinOutputLayer,
        partial(GpuOutputLayer, dtype=torch.float32),
        partial(GpuOutputLayer, dtype=torch.bfloat16),
    ],
)
def test_no_step_asks_for_a_value_or_takes_atomics(architecture, build_output):
    """Tensors on the meta device have none, so whatever would make a GPU wait fails there."""
    network = random_model(SHAPES[architecture], size=1100).network.to("meta").train()
    tokens = torch.zeros(7, 4, dtype=torch.long, device="meta")
    with OperationRecorder() as operations:
        step = SgdStep(network, clip=0.25, output=build_output(network.output))
        bits, _ = step(tokens[:-1], tokens[1:], network.initial_state(4), rate=1.0)
    assert bits.shape == (24,)
    assert "mm.default" in operations.names
    for atomic in ("index_add", "scatter_add", "scatter_reduce", "attention", "embedding_dense"):
        assert not [name for name in operations.names if atomic in name]


def test_rows_summed_by_a_product_equal_those_summed_by_index(monkeypatch):
    monkeypatch.setattr("simreader.training.kernels.sgd_step._MAX_BLOCK_ROWS", 16)
    indices = torch.randint(9, (40,))
    rows = torch.randn(40, 5)
    expected = torch.zeros_like(rows).index_add_(0, indices, rows)
    torch.testing.assert_close(index_add_by_product(indices, rows), expected)


@pytest.mark.parametrize("architecture", ["srn", "lstm", "gru"])
def test_layers_run_one_by_one_equal_the_stack_with_its_dropout(architecture):
    network = random_model(replace(SHAPES[architecture], layers=3)).network.train()
    embedded = torch.randn(6, 4, 16)
    state = tuple(torch.randn_like(part) for part in network.initial_state(4))
    network.dropout.p = 0
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):  # whose layout is its own
        torch.manual_seed(1)
        expected = network(embedded, state)
        torch.manual_seed(1)
        torch.testing.assert_close(run_layer_by_layer(network.rnn, embedded, state), expected)


@needs_gpu
@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("settings", [{}, EVERY_SPEED_UP])
def test_no_step_waits_for_the_gpu_and_dropout_differs_between_steps(architecture, settings):
    network = random_model(SHAPES[architecture]).network.to(choose_device("cuda")).train()
    optimiser = build_optimiser(network, SCHEDULE, StepOptions(**settings))
    tokens = torch.randint(50, (7, 4), device="cuda")
    state = network.initial_state(4)

    def surprisals():
        bits, _ = optimiser.step(Window(tokens[:-1], tokens[1:]), state, rate=0.0, steps_done=0)
        return bits.clone()

    for _ in range(5):
        surprisals()
    torch.cuda.set_sync_debug_mode("error")
    try:
        first = surprisals()
        second = surprisals()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(first, second)


@needs_gpu
@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("rate", [0, 1e-12, 2])
def test_scoring_and_adaptation_on_a_gpu_equal_the_cpus(architecture, rate):
    model = random_model(SHAPES[architecture])
    sentences = random_sentences([5, 12, 3, 30])
    if rate > 1:
        on_cpu = AdaptiveReader(model, rate).read(sentences)
    else:
        on_cpu = predict(model.network, sentences, eos=0)
    model.network.to(choose_device("cuda"))
    on_gpu = AdaptiveReader(model, rate).read(sentences)
    for actual, expected in zip(on_gpu, on_cpu, strict=True):
        np.testing.assert_allclose(actual.surprisal, expected.surprisal, atol=1e-3)
