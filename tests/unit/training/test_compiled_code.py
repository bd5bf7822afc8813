"""The compiled output layers, recurrence and validation, against plain PyTorch."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from simreader.models.device import processor_has
from simreader.models.predict import LOG2_E, perplexity, predict
from simreader.training.kernels import c_library, compiled
from simreader.training.kernels.compiled_lstm import CompiledLstmStep
from simreader.training.kernels.compiled_output_layer import CompiledOutputLayer
from simreader.training.kernels.output_layer import CpuOutputLayer
from simreader.training.kernels.thin_output_layer import CompiledOnePassLayer, OnePassOutputLayer
from simreader.training.optimisers.base import build_optimiser
from simreader.training.step_options import StepCase, StepOptions
from simreader.training.validation import stream_perplexity
from simreader.training.verify_step import verify_step
from support.helpers import SHAPES, random_model, random_sentences
from support.plain import plain_step
from support.training_setups import CPU, SCHEDULE, skewed_windows

CAPABILITY = torch.backends.cpu.get_cpu_capability()
in_bfloat16 = pytest.mark.parametrize("build", ["AVX512_BFLOAT16"], indirect=True)
in_each_type = pytest.mark.parametrize(
    ("build", "dtype"),
    [("AVX2", torch.float32), ("AVX512", torch.float32), ("AVX512_BFLOAT16", torch.bfloat16)],
    indirect=["build"],
)


@pytest.fixture(autouse=True, params=["AVX2", "AVX512"])
def build(request, monkeypatch):
    """Run each test with each build of the C files that this processor can run."""
    can_run = {
        "AVX2": CAPABILITY in ("AVX2", "AVX512"),
        "AVX512": CAPABILITY == "AVX512",
        "AVX512_BFLOAT16": processor_has("avx512_bf16"),
    }
    if not can_run[request.param]:
        pytest.skip(f"needs {request.param}")
    monkeypatch.setattr(c_library, "best_build", lambda: getattr(c_library, request.param))


def random_problem(words, size, rows, scale=1):
    layer = nn.Linear(size, words)
    return layer, torch.randn(rows, size) * scale, torch.randint(words, (rows,))


def results_of(kernel, hidden, targets):
    surprisal, hidden_gradient = kernel.backward(hidden, targets)
    return [surprisal, hidden_gradient, *(part.clone() for part in kernel.gradients())]


def plain_results(layer, hidden, targets):
    layer = copy.deepcopy(layer).double()
    hidden = hidden.double().requires_grad_()
    nats = nn.functional.cross_entropy(layer(hidden), targets, reduction="none")
    nats.mean().backward()
    return [nats.detach() / math.log(2), hidden.grad, layer.weight.grad, layer.bias.grad]


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_gives_the_plain_loss_and_gradients(seed):
    torch.manual_seed(seed)
    words, size, rows = (np.array([700, 70, 900]) ** np.random.default_rng(seed).random(3)).tolist()
    layer, hidden, targets = random_problem(int(words) + 1, int(size), int(rows), scale=3)
    kernel = CompiledOutputLayer(layer, len(hidden))
    # Nothing that an earlier window left behind may count.
    for leftover in (kernel._buffer, *kernel.gradients()):
        leftover.fill_(math.nan)
    for count in (len(hidden), len(hidden) // 2 + 1):
        actual = results_of(kernel, hidden[:count], targets[:count])
        expected = plain_results(layer, hidden[:count], targets[:count])
        torch.testing.assert_close(actual, expected, check_dtype=False, rtol=1e-5, atol=1e-5)


def rounded(tensor):
    return tensor.bfloat16().double()


@in_bfloat16
@pytest.mark.parametrize("seed", range(40))
def test_any_shape_in_bfloat16_gives_the_products_of_rounded_factors(seed):
    torch.manual_seed(seed)
    words, size, rows = (np.array([700, 70, 900]) ** np.random.default_rng(seed).random(3)).tolist()
    layer, hidden, targets = random_problem(int(words) + 1, int(size), int(rows), scale=3)
    kernel = CompiledOutputLayer(layer, len(hidden), torch.bfloat16)
    for leftover in (kernel._buffer, *kernel.gradients()):
        leftover.fill_(math.nan)
    weight, bias = layer.weight.detach(), layer.bias.detach()
    for count in (len(hidden), len(hidden) // 2 + 1):
        rows, row_targets = hidden[:count], targets[:count]
        powers = (rounded(rows * LOG2_E) @ rounded(weight).T + bias * LOG2_E).exp2()
        scale = 1 / (powers.sum(1, keepdim=True) * count)
        chosen = nn.functional.one_hot(row_targets, len(weight)).double() / count
        expected = [
            powers.sum(1).log2() - layer(rows).gather(1, row_targets[:, None])[:, 0] * LOG2_E,
            rounded(powers) @ rounded(weight) * scale - chosen @ rounded(weight),
            rounded(powers).T @ rounded(rows * scale) - chosen.T @ rows.double(),
            rounded(powers).T @ rounded(scale[:, 0]) - chosen.sum(0),
        ]
        # A few factors lie so near a tie that they are rounded the other way.
        for actual, wanted in zip(results_of(kernel, rows, row_targets), expected, strict=True):
            assert (actual - wanted).norm() < 5e-4 * wanted.norm() + 1e-5


@in_bfloat16
@pytest.mark.parametrize("seed", range(12))
def test_a_compiled_lstm_of_any_shape_in_bfloat16_passes_the_check(seed, monkeypatch):
    monkeypatch.setattr("simreader.training.verify_step._SECONDS_OF_TIMING", 0.001)
    size, layers, bptt, batch_size, threads = (
        np.random.default_rng(seed).integers(1, [90, 3, 6, 70, 3]).tolist()
    )
    shape = replace(SHAPES["lstm"], size=size, layers=layers)
    case = StepCase(shape, replace(SCHEDULE, bptt=bptt, batch_size=batch_size), words=1000)
    options = StepOptions(mixed_precision=True)
    optimiser = build_optimiser(random_model(shape, size=1000).network, case.schedule, options)
    assert isinstance(optimiser._sparse_step, CompiledLstmStep)
    torch.set_num_threads(threads)
    result = verify_step(case, options, CPU)
    assert (result.fault, result.repeats) == ("", True)
    assert 1e-4 < result.error < 0.01


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("kernel_class", [OnePassOutputLayer, CompiledOnePassLayer])
def test_sentences_of_any_length_are_learnt_as_by_plain_steps(kernel_class, seed, monkeypatch):
    monkeypatch.setattr("simreader.training.kernels.thin_output_layer._CACHED_WEIGHTS", 2000)
    torch.manual_seed(seed)
    words, size, *lengths = np.random.default_rng(seed).integers(1, [400, 50] + [40] * 4).tolist()
    layer = nn.Linear(size, words)
    layer.weight.data[:, 0] = 1
    reference = copy.deepcopy(layer)
    kernel = kernel_class(layer)
    kernel.wants_entropy = True
    for number, length in enumerate(lengths):
        hidden = torch.randn(length, size)
        if number == 1:
            hidden[0, 0] = 80  # which makes this sentence's logits extreme
        targets = torch.randint(words, (length,))
        actual = [*results_of(kernel, hidden, targets), kernel.entropy, kernel.squared_norm()]
        expected = plain_results(reference, hidden, targets)
        gradients = expected[2:]
        entropy = torch.distributions.Categorical(logits=reference(hidden)).entropy() / math.log(2)
        expected += [entropy.detach(), sum(part.square().sum() for part in gradients)]
        torch.testing.assert_close(actual, expected, check_dtype=False, rtol=1e-4, atol=1e-4)
        kernel.descend(torch.tensor(0.1))
        for parameter, gradient in zip(reference.parameters(), gradients, strict=True):
            parameter.data -= 0.1 * gradient
    kernel.finish_update()
    torch.testing.assert_close(layer.state_dict(), reference.state_dict())


@pytest.mark.parametrize("seed", range(12))
def test_a_compiled_lstm_of_any_shape_takes_the_plain_steps_with_the_same_dropout(seed):
    size, layers, bptt, batch_size, threads = (
        np.random.default_rng(seed).integers(1, [50, 4, 9, 45, 3]).tolist()
    )
    shape = replace(SHAPES["lstm"], size=size, layers=layers)
    network = random_model(shape, size=1000).network.train()
    reference = copy.deepcopy(network)
    schedule = replace(SCHEDULE, bptt=bptt, batch_size=batch_size * 2 + 8)
    optimiser = build_optimiser(network, schedule, StepOptions())
    assert isinstance(optimiser._sparse_step, CompiledLstmStep)
    state = reference_state = network.initial_state(batch_size)
    for number, window in enumerate(skewed_windows(3, bptt, batch_size, vocabulary_size=1000)):
        torch.manual_seed(number)
        torch.set_num_threads(threads)
        bits, state = optimiser.step(window, state, rate=2, steps_done=number)
        torch.set_num_threads(1)
        torch.manual_seed(number)
        expected, reference_state = plain_step(
            reference, window.inputs, window.targets, reference_state, rate=2, clip=0.25
        )
        assert bits.mean().item() == pytest.approx(expected, rel=1e-5)
    torch.testing.assert_close(state, reference_state)
    torch.testing.assert_close(network.state_dict(), reference.state_dict())


def test_powers_are_exact_to_the_last_bits_over_the_whole_range():
    layer = nn.Linear(1, 1)
    nn.init.ones_(layer.weight)
    nn.init.zeros_(layer.bias)
    nats = torch.linspace(-68, 68, 100_001)
    bits = nats * (1 / math.log(2))
    powers = compiled.sum_of_powers(layer.weight, layer.bias, nats[:, None])
    torch.testing.assert_close(powers.double(), bits.double().exp2(), rtol=3e-7, atol=0)


@pytest.mark.parametrize("shift", [-500, 500])
def test_extreme_logits_in_a_later_block_are_still_right(shift):
    torch.manual_seed(0)
    layer, hidden, targets = random_problem(words=200, size=8, rows=800)
    layer.weight.data[:, 0] = 1
    hidden[-1, 0] = shift
    actual = results_of(CompiledOutputLayer(layer, 800), hidden, targets)
    expected = plain_results(layer, hidden, targets)
    torch.testing.assert_close(actual, expected, check_dtype=False, rtol=1e-4, atol=1e-4)


@in_bfloat16
@pytest.mark.parametrize("shift", [-512, 512])
def test_extreme_logits_in_bfloat16_go_to_pytorchs_products(shift):
    layer, hidden, targets = random_problem(words=200, size=8, rows=768)
    layer.weight.data[:, 0] = 1
    hidden[-1, 0] = shift
    actual = results_of(CompiledOutputLayer(layer, 768, torch.bfloat16), hidden, targets)
    expected = results_of(CpuOutputLayer(layer, 768, torch.bfloat16), hidden, targets)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@in_each_type
def test_a_weight_that_is_no_number_shows_in_the_loss(dtype):
    layer, hidden, _ = random_problem(words=200, size=8, rows=20)
    layer.weight.data[150, 3] = math.nan
    kernel = CompiledOutputLayer(layer, 20, dtype)
    surprisal, _ = kernel.backward(hidden, torch.zeros(20, dtype=int))
    assert surprisal.isnan().all()


@in_each_type
def test_the_number_of_threads_changes_no_bit(dtype):
    layer, hidden, targets = random_problem(words=1000, size=20, rows=100)
    kernel = CompiledOutputLayer(layer, 100, dtype)
    on_one = results_of(kernel, hidden, targets)
    torch.set_num_threads(3)
    torch.testing.assert_close(results_of(kernel, hidden, targets), on_one, rtol=0, atol=0)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("bias", [0, 500])
def test_validation_gives_the_perplexity_of_scoring(architecture, bias):
    network = random_model(SHAPES[architecture], size=1100).network.train()
    network.output.bias.data += bias
    sentences = random_sentences([5, 0, 12, 1, 30] * 25, size=1100)
    stream = np.concatenate([[*sentence, 0] for sentence in sentences]).astype(np.int32)
    actual = stream_perplexity(network, stream, eos=0)
    expected = perplexity([scores.surprisal for scores in predict(network, sentences, eos=0)])
    assert actual == pytest.approx(expected, rel=1e-5)


def test_a_large_vocabulary_takes_the_compiled_layer_unless_it_cannot_be_built(monkeypatch, caplog):
    def kernel_for(words):
        network = random_model(SHAPES["lstm"], size=words).network
        return type(StepOptions().output_layer(network, rows=100))

    assert (kernel_for(1000), kernel_for(999)) == (CompiledOutputLayer, CpuOutputLayer)
    caplog.set_level("INFO")
    monkeypatch.setattr(c_library, "load_library", c_library.load_library.__wrapped__)
    monkeypatch.setattr(c_library, "_FLAGS", ["--no-such-flag"])
    assert kernel_for(1000) is CpuOutputLayer
    assert "C code could not be compiled" in caplog.text
