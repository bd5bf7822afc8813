"""Snapshots, separate entries, frequency and the separation of languages."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.files import sha256
from simreader.core.tables import read_table
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments.separation.distance import States, measure_distance
from simreader.experiments.separation.measure import hidden_states
from simreader.models.snapshots import replay
from simreader.runner.plan_study import plan_study
from simreader.training import loop
from simreader.training.batches import Epoch
from support.helpers import ITEMS, ROOT, SHAPES, plan_of, random_model, run_study, tiny_study


def table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv"))


def study_of(corpus=(), grid=(), **cognates):
    study = tiny_study()
    study["corpora"]["both"] |= dict(corpus)
    study["models"]["grid"] |= {"architecture": "lstm", **dict(grid)}
    study["experiments"]["cognates"] |= cognates
    return study


IN_TURN = {"order": ["nl", "en"]}
ENGLISH = {"path": "demo-cognates", "language": "en"}


def test_stops_fall_at_even_steps_and_at_each_phases_end():
    random = np.random.default_rng(0)
    for _ in range(50):
        phases = [np.ones(random.integers(4, 300), np.int32) for _ in range(random.integers(1, 4))]
        epoch, count = Epoch(phases, 4, 5, torch.device("cpu")), int(random.integers(1, 9))
        windows, stops = list(epoch.windows()), epoch.stops(count)
        read = np.cumsum([window.targets.numel() for window in windows])
        phase = np.cumsum([window.starts_phase for window in windows]) - 1
        assert stops == {done: (read[done - 1], phase[done - 1]) for done in stops}
        assert {n for n, window in enumerate(windows) if n and window.starts_phase} < set(stops)
        assert np.diff([0, *stops]).max() <= math.ceil(len(epoch) / count)
        assert stops[len(epoch)][0] == epoch.tokens


def test_snapshots_leave_training_alone_and_the_best_one_gives_the_models_effect():
    run_study(study_of(IN_TURN), "text", "corpus", "train")
    run_study(study_of(IN_TURN, {"snapshots": 3}, snapshots=True))
    first, second = map(sha256, Path().glob("results/models/*/weights.safetensors"))
    assert first == second
    snapshots, curve = table("cognates.snapshots.effects"), table("models.curves")
    moments = snapshots[["epoch", "phase", "tokens"]].drop_duplicates()
    assert list(moments.phase) == [1, 1, 2, 2] * 2
    assert list(moments.groupby("epoch").tokens.max()) == list(curve.tokens)
    best = snapshots[snapshots.tokens == curve.tokens[curve.valid_perplexity.idxmin()]]
    assert list(best.effect) == list(table("cognates.effects").effect)
    assert snapshots.groupby("tokens").effect.mean().nunique() == 8


def test_a_resumed_run_has_the_snapshots_of_an_unbroken_one(monkeypatch):
    study = study_of(IN_TURN, {"snapshots": 3}) | {"compute": {"checkpoint_minutes": 1e-9}}
    save, saved = loop.save_snapshot, []

    def failing(*arguments):
        saved.append(arguments)
        if len(saved) == 6:
            raise OSError
        save(*arguments)

    def snapshots():
        run_study(study, "text", "corpus", "train")
        paths = Path().glob("results/models/*/snapshot-*")
        return {path.name: sha256(path) for path in paths}

    unbroken = snapshots()
    Path("results").rename("unbroken")
    monkeypatch.setattr(loop, "save_snapshot", failing)
    with pytest.raises(OSError):
        snapshots()
    assert snapshots() == unbroken
    assert (len(unbroken), len(saved)) == (8, 9)


def test_frequency_is_the_same_difference_in_log_counts():
    Path("items.tsv").write_text(ITEMS)
    run_study(study_of(stimuli="items.tsv", frequency=True))
    words = Vocabulary.load(next(Path().glob("results/models/*")))
    (en, nl), (piano, chair) = words.counts.values(), words.encode(["piano", "chair"])
    first = table("cognates.effects").iloc[0]
    assert first.frequency_nl == pytest.approx(-math.log2(1 + words.counts["nl"][piano]))
    assert first.frequency == pytest.approx(
        math.log2((1 + en[chair] + nl[chair]) / (1 + en[piano] + nl[piano]))
    )
    assert first.frequency < -0.3
    assert list(table("cognates.fit-frequency").term) == ["(Intercept)", "frequency_mean"]
    assert "frequency_en_mean + frequency_nl_mean" in table("cognates.fit-frequencies").formula[0]


@pytest.mark.parametrize("subwords", [False, True])
def test_separate_entries_share_nothing_and_are_read_by_language(subwords):
    study = study_of({"entries": "separate"}, stimuli=ENGLISH, frequency=True)
    for text in study["texts"].values():
        text |= {"subwords": subwords, "vocabulary": 200}
    run_study(study)
    folder = next(Path().glob("results/models/*"))
    en, nl = (np.array(each[2:]) for each in Vocabulary.load(folder).counts.values())
    assert not (en * nl).any()
    assert (table("cognates.effects").frequency_nl == 0).all()
    assert len(table("cognates.effects")) == 12
    english, dutch = (
        api.score(api.load_model(folder, language=each), "the king sold the piano")
        for each in ("en", "nl")
    )
    assert not english.unknown.any() and not dutch.unknown.any()
    assert (english.surprisal != dutch.surprisal).all()
    with pytest.raises(SimreaderError, match="must be given the `language`"):
        api.load_model(folder)


def with_separation(study, **settings):
    experiment = {"type": "separation", "models": "grid", "texts": ["nl", "en"], **settings}
    return study | {"experiments": {"apart": experiment, **study["experiments"]}}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (study_of(snapshots=True), r"cognates\.snapshots: none of the models' groups"),
        (study_of({"entries": "separate"}), r"stimuli.*items that have a `language`"),
        (study_of(people="demo-people-en", effect="cognate"), "must be a difference"),
        (study_of(people=["demo-people-en", "demo-people-nl"]), "needs a `label`"),
        (with_separation(study_of(), effects="cognate"), "Did you mean 'cognates'"),
        (with_separation(study_of(), texts="nl"), "should be two texts"),
        (with_separation(study_of({"mix": {"en": 1}})), "trained on 'nl' and 'en'"),
    ],
)
def test_what_cannot_work_is_refused_in_planning(study, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(study)


def clouds(size, shift, seed=0):
    random, words = np.random.default_rng(seed), np.array(["a", "b"] * 4000, dtype=object)
    return [
        States(random.normal(mean, 1, (8000, size)), words, np.arange(8000) // 10)
        for mean in (0, shift)
    ]


@pytest.mark.parametrize("size", [1, 16, 64])
def test_separation_is_as_planted_at_any_size(size):
    separation, same_word, accuracy = measure_distance(*clouds(size, 0.25))
    assert (separation, same_word) == pytest.approx((0.25, 0.25), abs=0.03)
    assert accuracy == pytest.approx((1 + math.erf(0.125 * (size / 2) ** 0.5)) / 2, abs=0.02)
    assert measure_distance(*clouds(size, 0)) == pytest.approx((0, 0, 0.5), abs=0.03)


def test_states_that_only_code_the_word_are_not_apart_after_the_same_word():
    first, second = (
        States(np.array([[word == "a"] for word in words], float), words, np.arange(100))
        for words in (np.array(list("a" * n + "b" * (100 - n)), dtype=object) for n in (10, 90))
    )
    assert measure_distance(first, second)[:2] == pytest.approx((0.8 / 0.3, 0))


@pytest.mark.parametrize("kind", SHAPES)
def test_a_hidden_state_is_the_one_that_predicts_the_next_word(kind):
    model, sentence = random_model(SHAPES[kind]), [f"w{number}" for number in range(2, 12)]
    states = hidden_states(model, [sentence, ["w3", "zzqx", "w4"]])
    assert list(states.words) == [*sentence, "w3", "w4"]
    logs = model.network.output(torch.tensor(states.vectors[:9]).float()).log_softmax(1).detach()
    bits = -logs[range(9), range(3, 12)] / math.log(2)
    np.testing.assert_allclose(bits, api.score(model, " ".join(sentence)).surprisal[1:], atol=1e-4)


def test_each_models_separation_stands_beside_its_effect():
    run_study(with_separation(study_of(grid={"seed": [1, 2, 3]}), effects="cognates"))
    apart = table("apart.effects")
    means = table("cognates.effects").groupby("model", sort=False).effect.mean()
    assert list(apart.effect_cognates) == pytest.approx(list(means))
    assert apart.separation.nunique() == 3
    assert list(table("apart.fit-effect_cognates").term) == ["(Intercept)", "separation"]


def test_the_analyses_share_the_pilots_models():
    pilot, analyses = (
        plan_study(ROOT / f"studies/{name}.yaml").of_step("summary")[0].spec["models"]
        for name in ("pilot", "analyses")
    )
    shared = {model["folder"] for model in analyses if model["group"] in ("lstms", "primed")}
    assert len(shared) == 15
    assert shared < {model["folder"] for model in pilot}


def test_a_stored_model_with_separate_entries_and_snapshots_opens():
    folder = ROOT / "tests/fixtures/format-1/separate"
    model, found = api.load_model(folder, "cpu", "en"), []
    for snapshot in replay(model):
        bits = api.score(model, "the king sold the piano").surprisal.sum()
        found.append((*vars(snapshot).values(), pytest.approx(bits, abs=1e-3)))
    assert found == [(2976, 1, 1, 45.9882), (5904, 1, 2, 22.8635)]
