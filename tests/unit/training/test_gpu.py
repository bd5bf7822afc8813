"""The GPU's forms of the step against the plain one: `./run test tests/unit/training/test_gpu.py`.

What can run without a card runs on the CPU too.
"""

import copy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from simreader.core.model_specs import Schedule
from simreader.models.device import choose_device
from simreader.models.networks import layer_by_layer
from simreader.models.predict import predict
from simreader.models.record import read_record
from simreader.scoring.adaptation import AdaptiveReader
from simreader.training.batches import Window
from simreader.training.interleave import Lane
from simreader.training.kernels.cuda_graphs import GraphedStep
from simreader.training.kernels.gpu_output_layer import GpuOutputLayer
from simreader.training.kernels.output_layer import OutputLayer, ThinOutputLayer
from simreader.training.kernels.sgd_step import Step, summed_by_product
from simreader.training.optimiser import build_optimiser
from simreader.training.step_options import Form
from support.helpers import ROOT, SHAPES, random_model, random_sentences, run_study, tiny_study
from support.plain import plain_step

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
EVERYTHING = {"cuda_graphs": True, "mixed_precision": True, "fused_loss": True}


def network_on(device, kind):
    return random_model(replace(SHAPES[kind], dropout=0.0), size=1100).network.to(device).train()


@pytest.fixture(autouse=True)
def _in_a_lane():
    with Lane(choose_device("auto")).entered():
        yield


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("graphed", [False, True])
def test_steps_equal_the_plain_one_through_new_rates_states_and_short_windows(
    device, kind, graphed, monkeypatch
):
    monkeypatch.setattr("simreader.training.kernels.gpu_output_layer._MOST_ROWS", 10)
    device = choose_device(device)
    ours = network_on(device, kind)
    plain, start = copy.deepcopy(ours), ours.initial_state(4)
    step = Step(ours, 0.25, GpuOutputLayer(ours.output, torch.float32))
    step = GraphedStep(step, (6, 4), start, device) if graphed else step
    for number in range(30):
        window = torch.randint(1100, (3 if number % 10 == 9 else 7, 4), device=device)
        if number % 15 == 0:
            states, rate = [start, start], 0.5 / (1 + number)
        bits, states[0] = step(window[:-1], window[1:], states[0], rate)
        expected, states[1] = plain_step(plain, window[:-1], window[1:], states[1], rate, 0.25)
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(ours.state_dict(), plain.state_dict(), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("device", "layer"),
    [
        *(("cpu", lambda each, n=n: OutputLayer(each, n, torch.bfloat16)) for n in (7, 400)),
        ("cpu", lambda each: GpuOutputLayer(each, torch.bfloat16)),
        pytest.param(
            "cuda", lambda each: GpuOutputLayer(each, torch.bfloat16, True), marks=needs_gpu
        ),
    ],
)
@pytest.mark.parametrize("kind", SHAPES)
def test_a_mixed_step_goes_where_the_plain_one_does(device, layer, kind):
    ours = network_on(choose_device(device), kind)
    plain, start = copy.deepcopy(ours), copy.deepcopy(ours)
    window, state = torch.randint(1100, (7, 4), device=device), ours.initial_state(4)
    Step(ours, 0.25, layer(ours.output), True)(window[:-1], window[1:], state, 1)
    plain_step(plain, window[:-1], window[1:], state, 1, 0.25)
    ours, plain, start = (
        torch.nn.utils.parameters_to_vector(n.parameters()) for n in (ours, plain, start)
    )
    assert 0 < (ours - plain).norm() < 0.05 * (plain - start).norm()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", SHAPES)
def test_mixed_precision_keeps_validation_perplexity_within_one_percent(device, kind, monkeypatch):
    def trained(**compute):
        Path(str(len(compute))).mkdir()
        with monkeypatch.context() as context:
            context.chdir(str(len(compute)))
            study = tiny_study(experiments={}, compute={"device": device, **compute})
            study["architectures"] = {
                "it": {
                    "type": kind,
                    "learning_rate": 1,
                    "layers": 1,
                    "bptt": 8,
                    "batch_size": 8,
                    "epochs": 2,
                    "dropout": 0,
                }
            }
            study["models"]["grid"]["architecture"] = "it"
            run_study(study)
            return read_record(next(Path().glob("results/models/*")))["valid_perplexity"]

    monkeypatch.setattr("simreader.training.step_options.has_bfloat16", lambda device: True)
    full = trained(mixed_precision=False)
    assert full != trained(**EVERYTHING) == pytest.approx(full, rel=0.01)


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        accumulates = "index_put" in operation.__name__ and arguments[3:4] == (True,)
        self.seen.add("index_add" if accumulates else operation.__name__)
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(
    "layer",
    [
        ThinOutputLayer,
        *(lambda o, d=d: GpuOutputLayer(o, d) for d in (torch.float32, torch.bfloat16)),
    ],
)
def test_no_step_asks_for_a_value_or_takes_atomics(kind, layer):
    """Tensors on the meta device have none, so whatever would make a GPU wait fails there."""
    network = random_model(SHAPES[kind], size=1100).network.to("meta").train()
    window = torch.zeros(7, 4, dtype=torch.long, device="meta")
    with Operations() as operations:
        step = Step(network, 0.25, layer(network.output))
        bits, _ = step(window[:-1], window[1:], network.initial_state(4), 1.0)
    assert bits.shape == (24,)
    assert "mm.default" in operations.seen
    atomic = "index_add", "scatter_add", "scatter_reduce", "attention", "embedding_dense"
    assert not [name for name in operations.seen if any(each in name for each in atomic)]


def test_rows_summed_by_a_product_equal_those_summed_by_index(monkeypatch):
    monkeypatch.setattr("simreader.training.kernels.sgd_step._MOST_ROWS", 16)
    places, rows = torch.randint(9, (40,)), torch.randn(40, 5)
    expected = torch.zeros_like(rows).index_add_(0, places, rows)
    torch.testing.assert_close(summed_by_product(places, rows), expected)


@pytest.mark.parametrize("kind", ["srn", "lstm", "gru"])
def test_layers_run_one_by_one_equal_the_stack_with_its_dropout(kind):
    network = random_model(replace(SHAPES[kind], layers=3)).network.train()
    embedded = torch.randn(6, 4, 16)
    state = tuple(map(torch.randn_like, network.initial_state(4)))
    network.dropout.p = 0
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):  # whose layout is its own
        torch.manual_seed(1)
        expected = network(embedded, state)
        torch.manual_seed(1)
        torch.testing.assert_close(layer_by_layer(network.rnn, embedded, state), expected)


@needs_gpu
@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("settings", [{}, EVERYTHING])
def test_no_step_waits_for_the_gpu_and_dropout_differs_between_steps(kind, settings):
    network = random_model(SHAPES[kind]).network.to(choose_device("cuda")).train()
    step = build_optimiser(network, Schedule(1, 6, 4, 1, 0.25, 3, 4), Form(**settings)).step
    window, state = torch.randint(50, (7, 4), device="cuda"), network.initial_state(4)
    for _ in range(5):
        step(Window(window[:-1], window[1:]), state, 0.0, 0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        first, second = (
            step(Window(window[:-1], window[1:]), state, 0.0, 0)[0].clone() for _ in range(2)
        )
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(first, second)


@needs_gpu
@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("rate", [0, 1e-12, 2])
def test_scoring_and_adaptation_on_a_gpu_equal_the_cpus(kind, rate):
    model, sentences = random_model(SHAPES[kind]), random_sentences([5, 12, 3, 30])
    expected = (
        AdaptiveReader(model, rate).read(sentences)
        if rate > 1
        else predict(model.network, sentences, 0)
    )
    model.network.to(choose_device("cuda"))
    for ours, theirs in zip(AdaptiveReader(model, rate).read(sentences), expected, strict=True):
        np.testing.assert_allclose(ours.surprisal, theirs.surprisal, atol=1e-3)


def test_the_quick_benchmarks_run_with_only_what_a_bare_gpu_node_has():
    code = (
        "import runpy, sys; sys.modules.update(dict.fromkeys(sys.argv.pop().split()));"
        "runpy.run_module('benchmarks', run_name='__main__')"
    )
    absent = "pydantic regex rpy2 ruamel snakemake filelock matplotlib typer"
    output = subprocess.check_output(
        [sys.executable, "-c", code, "--quick", absent], cwd=ROOT, text=True
    )
    assert output.count("usual / ours") == 3
