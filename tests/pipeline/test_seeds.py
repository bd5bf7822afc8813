"""What a seed decides, and which weights are kept."""

from pathlib import Path

import pytest

from simreader.core import sha256
from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.predict import perplexity, predict
from simreader.models.record import ModelRecord
from simreader.models.store import load_model
from simreader.training import loop
from support.helpers import plan_of, run_study, tiny_study

UP_TO_TABLES = ("text", "corpus", "train", "summary")


def resampled(mix=None, **corpus):
    """Return a study of three seeds that each draw their own sample of one corpus."""
    study = tiny_study()
    study["corpora"]["both"] = {"mix": mix or {"nl": 1, "en": 1}, "resample": True} | corpus
    study["architectures"]["lstm"] |= {"epochs": 1, "batch_size": 32, "layers": 1}
    study["models"]["grid"] |= {"architecture": "lstm", "seed": [1, 2, 3]}
    return study


def corpora_of(plan, step="train"):
    return [Path(job.spec.corpus) for job in plan.of_step(step)]


def sentences(corpus, part="train.0"):
    return [tuple(sentence) for sentence in as_sentences(load_streams(corpus)[part])]


def table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv"))


@pytest.mark.parametrize(("mix", "samples"), [({"en": 1}, 1), ({"nl": 1, "en": 1}, 3)])
def test_each_seed_has_its_own_order_and_where_there_is_room_its_own_sample(mix, samples):
    corpora = corpora_of(run_study(resampled(mix), "text", "corpus"))
    assert len({tuple(sentences(corpus)) for corpus in corpora}) == 3
    assert len({frozenset(sentences(corpus)) for corpus in corpora}) == samples
    assert len({tuple(sentences(corpus, "valid")) for corpus in corpora}) == 1
    assert len({tuple(Vocabulary.load(corpus).words) for corpus in corpora}) == 1


def test_switching_it_on_keeps_the_models_of_seed_1():
    fixed = plan_of(resampled(resample=False)).of_step("train")
    drawn = plan_of(resampled(resample=True)).of_step("train")
    is_kept = [old.key == new.key for old, new in zip(fixed, drawn, strict=True)]
    assert is_kept == [True, False, False]


def test_the_draws_are_one_corpus_in_the_results():
    plan = run_study(resampled(), *UP_TO_TABLES, "audit", "score", "effects")
    assert set(table("cognates.effects").corpus) == {"both"}
    assert not table("cognates.counts").duplicated(["item", "condition"]).any()
    tokens = [sum(map(len, sentences(corpus))) for corpus in corpora_of(plan)]
    assert list(table("models.corpora").groupby("seed").tokens.sum()) == tokens
    study = resampled()
    study["models"]["old"] = {"folder": plan.of_step("train")[2].folder}
    entries = plan_of(study).of_step("summary")[0].spec.models
    assert (entries[-1].group, entries[-1].corpus) == ("old", "both")


def test_stages_and_searches_read_the_draw_of_their_seed():
    study = resampled()
    study["architectures"]["lstm"] |= {
        "learning_rate": None,
        "rate_search": {"corpus": "both", "size": 8, "rates": 1, "seed": 3},
    }
    study["models"]["later"] = study["models"]["grid"] | {"after": "grid"}
    plan = plan_of(study)
    draws = {Path(job.folder): job.spec.draw for job in plan.of_step("corpus")}
    assert [draws[corpus] for corpus in corpora_of(plan)] == [1, 2, 3] * 2
    assert [draws[corpus] for corpus in corpora_of(plan, "trial")] == [3]


def overfitted(keep):
    """Return a study with so little text that the last epoch is not the best."""
    study = tiny_study(experiments={})
    study["corpora"]["both"] = {"mix": {"en": 1}, "fraction": 0.02}
    study["architectures"]["lstm"] |= {"epochs": 40, "layers": 1, "dropout": 0, "batch_size": 2}
    study["architectures"]["lstm"] |= {"patience": 40, "keep": keep}
    study["models"]["grid"] |= {"architecture": "lstm", "size": 16}
    return study


def test_the_last_weights_can_be_kept():
    plan = run_study(overfitted("last"))
    folder = Path(plan.of_step("train")[0].folder)
    curve = table("models.curves").valid_perplexity
    assert curve.iloc[-1] > 1.1 * curve.min()
    valid = as_sentences(load_streams(corpora_of(plan)[0])["valid"])
    predictions = predict(load_model(folder).network, valid, 0)
    stored = perplexity([prediction.surprisal for prediction in predictions])
    row = table("models").iloc[0]
    assert [stored, row.valid_perplexity] == pytest.approx([curve.iloc[-1]] * 2)
    assert (row.best_epoch, row.kept_epoch) == (curve.argmin() + 1, 40)
    assert "weights of the last epoch" in Path("results/tiny/report.html").read_text()


def test_a_run_that_keeps_the_last_weights_resumes_to_the_same(monkeypatch, caplog):
    study = overfitted("last")
    study["corpora"]["both"]["resample"] = True
    study["models"]["grid"]["seed"] = 2
    folder = Path(run_study(study, "text", "corpus", "train").of_step("train")[0].folder)
    assert ModelRecord.load(folder).best_epoch < 38
    unbroken = sha256(folder.rename("unbroken") / "weights.safetensors")
    save = loop.save_checkpoint

    def save_and_die(place, checkpoint):
        if checkpoint.progress.epoch == 38:
            save(place, checkpoint)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_and_die)
        run_study(study | {"compute": {"checkpoint_minutes": 1e-9}}, "train")
    caplog.set_level("INFO")
    run_study(study, "train")
    assert "Resuming in epoch 38" in caplog.text
    assert sha256(folder / "weights.safetensors") == unbroken
