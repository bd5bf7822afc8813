import copy
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.core.files import read_json
from simreader.core.model_specs import Schedule, Training
from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.models.predict import perplexity, predict
from simreader.models.record import read_record
from simreader.models.store import load_model
from simreader.training.batches import Epoch
from simreader.training.kernels.output_layer import OutputLayer, ThinOutputLayer
from simreader.training.kernels.sgd_step import Step
from simreader.training.loop import Trainer
from simreader.training.progress import Progress
from support.helpers import SHAPES, random_model, random_sentences, run_study, tiny_study
from support.plain import plain_step

CPU = torch.device("cpu")


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(
    ("batch", "layer"),
    [(1, OutputLayer), (70, OutputLayer), (2, lambda layer, _: ThinOutputLayer(layer))],
    ids=["one block of rows", "several blocks", "thin"],
)
@pytest.mark.parametrize(("scale", "clip"), [(1, 0.25), (1, 1e3), (300, 0.25)])
def test_the_lean_step_equals_the_plain_one(kind, batch, layer, scale, clip):
    lean = random_model(SHAPES[kind], size=2300).network.train()
    lean.output.weight.data *= scale  # at 300, logits run into the thousands
    plain, start = copy.deepcopy(lean), copy.deepcopy(lean)
    step, states = Step(lean, clip, layer(lean.output, 6 * batch)), [lean.initial_state(batch)] * 2
    # Skewed, so that words repeat within a window.
    text = (torch.rand(25, 7, batch) ** 4 * 2300).long()
    rate = 0.5 if clip < 1 else 0.2
    for number, window in enumerate(text if scale == 1 else text[:5]):
        torch.manual_seed(number)
        bits, states[0] = step(window[:-1], window[1:], states[0], rate)
        torch.manual_seed(number)
        expected, states[1] = plain_step(plain, window[:-1], window[1:], states[1], rate, clip)
        assert bits.mean().item() == pytest.approx(expected, rel=1e-4)
    for ours, theirs in zip(lean.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=1e-5)
    assert (lean.embedding.weight - start.embedding.weight).abs().max() > 1e-3


@pytest.mark.parametrize("seed", range(10))
def test_an_epoch_predicts_each_token_once_from_the_one_before(seed):
    length, columns, bptt = np.random.default_rng(seed).integers([20, 1, 1], [300, 9, 12]).tolist()
    epoch = Epoch([np.arange(1, length + 1, dtype=np.int32)], columns, bptt, CPU)
    inputs = torch.cat([window.inputs for window in epoch.windows()])
    targets = torch.cat([window.targets for window in epoch.windows()])
    assert torch.equal(inputs + 1, targets)
    assert targets.T.flatten().tolist() == list(range(1, length - length % columns + 1))
    assert epoch.tokens == targets.numel()


def test_phases_come_in_turn():
    phases = [np.full(60, 2, dtype=np.int32), np.full(20, 3, dtype=np.int32)]
    windows = list(Epoch(phases, 4, 5, CPU).windows())
    assert [window.targets.unique().tolist() for window in windows] == [[2], [2], [2], [3]]
    assert [window.starts_phase for window in windows] == [True, False, False, True]


def test_too_little_text_for_a_batch_is_an_error():
    with pytest.raises(SimreaderError, match="too few for a batch of 64"):
        Epoch([np.zeros(9, dtype=np.int32)], 64, 5, CPU)


def test_the_rate_is_quartered_after_three_epochs_without_gain():
    progress, schedule = Progress(20), Schedule(20, 35, 64, 12, 0.25, 3, 4)
    for value in [9, 8, 8, 9, 7, 8, 8, math.nan, 8, 8, 8, 8]:
        progress.finish_epoch(1, value, schedule, progress.rate)
    assert [row["learning_rate"] for row in progress.curve] == [20] * 8 + [5] * 3 + [1.25]
    assert (progress.best_epoch, progress.best_perplexity) == (5, 7)


def test_the_best_weights_are_kept():
    network = random_model(SHAPES["srn"]).network
    spec = Training("corpus-0", SHAPES["srn"], Schedule(1, 3, 2, 3, 0.25, 3, 4), 1)
    seen = []

    def validate():
        seen.append(network.output.weight.clone())
        return [9, 7, 8][len(seen) - 1]

    list(Trainer(spec, network, Epoch(random_sentences([60]), 2, 3, CPU), 1).steps(validate))
    assert [torch.equal(network.output.weight, each) for each in seen] == [False, True, False]
    assert list(read_table(spec.folder / "curve.tsv").valid_perplexity) == [9, 7, 8]


def test_reported_perplexities_are_those_of_the_stored_model(tiny_model):
    (corpus,) = tiny_model.parents[1].glob("corpora/*")
    sentences = as_sentences(load_streams(corpus)["test.nl"])
    scores = predict(load_model(tiny_model).network, sentences, 0)
    reported = read_record(tiny_model)["evaluation"]["test.nl"]["perplexity"]
    assert perplexity([each.surprisal for each in scores]) == pytest.approx(reported)


def test_the_search_picks_the_rate_with_the_best_perplexity():
    study = tiny_study(experiments={})
    study["architectures"]["srn"]["rate_search"] = {
        "corpus": "both", "size": 8, "rates": [1e30, 1, 0.001], "epochs": 1,
    }  # fmt: skip
    run_study(study)
    search = read_json(next(Path().glob("results/searches/*/search.json")))
    assert search["picked"] == 1
    assert search["trials"][2] == {"learning_rate": 1e30, "perplexity": None}
    assert read_record(next(Path().glob("results/models/srn-*")))["schedule"]["learning_rate"] == 1


@pytest.mark.parametrize("rate", [1e4, 1e38])
def test_a_diverged_model_is_named_and_enters_nothing(rate, caplog):
    study = tiny_study()
    study["architectures"]["srn"]["learning_rate"] = rate
    run_study(study)
    (folder,) = Path().glob("results/models/srn-*")
    assert f"{folder.name} diverged" in caplog.text
    assert f"rate {rate:g}" in caplog.text
    tables = Path("results/tiny/tables")
    assert list(read_table(tables / "models.tsv").status) == ["trained", "diverged"]
    assert set(read_table(tables / "cognates.effects.tsv").architecture) == {"lstm"}
    assert list(read_table(tables / "cognates.dropped.tsv").what) == [f"model {folder.name}"]
    for path in (tables / "cognates.fit.tsv", Path("results/tiny/figures/cognates.tsv")):
        assert "Diverged models left out: 1" in read_table(path).data[0]
    with pytest.raises(SimreaderError, match="diverged"):
        load_model(folder)
