"""Training by stages: a learner's history, with words or with subwords."""

import random
from pathlib import Path

import pytest
import torch

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.subwords import learn_pieces, split_token
from simreader.materials.align import align
from simreader.models.record import ModelRecord
from support.helpers import plan_of, run_study, tiny_study


def staged(**second):
    """Return a study in which a `pupil` barely trains on English after a `child` has on Dutch."""
    study = tiny_study(experiments={})
    study["corpora"] = {name: {"mix": {name: 1}} for name in ("nl", "en")}
    study["architectures"]["still"] = study["architectures"]["lstm"] | {
        "learning_rate": 1e-9,
        "epochs": 1,
    }
    study["models"] = {
        "child": {"corpus": "nl", "architecture": "lstm", "size": 8, "seed": [1, 2]},
        "pupil": {"corpus": "en", "architecture": "still", "size": 8, "seed": 2, "after": "child"}
        | second,
    }
    return study


def folders(plan):
    return [Path(job.folder) for job in plan.of_step("train")]


def test_a_stage_starts_from_the_weights_and_words_of_the_one_before():
    *_, child, pupil = map(api.load_model, folders(run_study(staged())))
    assert set(child.vocabulary.words) < set(pupil.vocabulary.words)
    for word in ("koning", "<eos>"):
        old = child.vocabulary.index[word]
        new = pupil.vocabulary.index[word]
        torch.testing.assert_close(
            pupil.network.embedding.weight[new], child.network.embedding.weight[old]
        )
        torch.testing.assert_close(
            pupil.network.output.weight[new], child.network.output.weight[old]
        )
        assert pupil.vocabulary.counts["nl"][new] == child.vocabulary.counts["nl"][old] > 0
    torch.testing.assert_close(pupil.network.body_parameters(), child.network.body_parameters())


def test_a_stage_can_start_from_a_stored_model(tiny_model):
    study = staged()
    study["models"]["child"] = {"folder": str(tiny_model)}
    (pupil,) = folders(run_study(study))
    before = api.score(api.load_model(tiny_model), "de koning").surprisal[1]
    after = api.score(api.load_model(pupil), "de koning").surprisal[1]
    assert after == pytest.approx(before, abs=0.05)
    study["models"]["pupil"]["size"] = 4
    with pytest.raises(SimreaderError, match="must have the type, size and layers"):
        run_study(study)


def test_a_stage_after_a_diverged_one_is_marked_too():
    study = staged()
    study["architectures"]["lstm"]["learning_rate"] = 1e6
    statuses = [ModelRecord.load(folder).status for folder in folders(run_study(study))]
    assert statuses == ["diverged"] * 3


def test_changing_a_stage_retrains_only_it_and_the_later_ones():
    before = folders(plan_of(staged()))
    later_changed = staged()
    later_changed["architectures"]["still"]["epochs"] = 5
    assert [folder in before for folder in folders(plan_of(later_changed))] == [True, True, False]
    earlier_changed = staged()
    earlier_changed["architectures"]["lstm"]["epochs"] = 5
    assert not set(before) & set(folders(plan_of(earlier_changed)))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"seed": 3}, "one lstm of 2 x 8 with seed 3"), ({"after": "pupil"}, "circle")],
)
def test_faulty_stages(change, message):
    with pytest.raises(SimreaderError, match=f"models.pupil.after: .*{message}"):
        plan_of(staged(**change))


def korean_words(count):
    chance = random.Random(0)
    return [
        chance.choice(["학교", "선생님", "도서관", "학생"])
        + chance.choice(["", "들"])
        + chance.choice(["이", "을", "에서", "에게"])
        for _ in range(count)
    ]


def test_pieces_spell_their_word_and_are_learnt_alike_every_time():
    counted = [(word, 1 + len(word)) for word in sorted(set(korean_words(200)))]
    pieces = learn_pieces(counted, 30)
    assert pieces == learn_pieces(counted, 30)
    assert len(set(pieces)) == 30
    for word in [*korean_words(50), "학교x"]:
        assert "".join(split_token(word, pieces)) == f"▁{word}"
    assert split_token("도서관에서", pieces) == ["▁도서관", "에서"]


def test_a_subword_model_reads_new_forms_as_its_corpus_would():
    words = korean_words(2000)
    Path("ko.txt").write_text("\n".join(" ".join(words[n : n + 4]) for n in range(0, 2000, 4)))
    study = staged(architecture="lstm")
    study["texts"]["nl"] = {
        "language": "ko",
        "sources": "ko.txt",
        "subwords": True,
        "vocabulary": 30,
        "lowercase": True,
    }
    study["texts"]["en"] |= {"subwords": True, "vocabulary": 60}
    plan = run_study(study)
    model = api.load_model(folders(plan)[-1])
    table = api.score(model, "도서관들에게서 kings ж")
    assert list(table.unknown) == [0, 0, 1]
    corpus = Path(plan.of_step("train")[-1].spec.corpus)
    for sentence in as_sentences(load_streams(corpus)["valid"]):
        typed = "".join(model.vocabulary.words[n] for n in sentence).replace("▁", " ").split()
        assert align(model, typed).encode(model.vocabulary).tolist() == sentence.tolist()


def test_results_keep_a_stage_apart_from_models_of_the_same_corpus_alone():
    study = staged()
    study["models"]["native"] = {"corpus": "en", "architecture": "still", "size": 8, "seed": 2}
    models = plan_of(study).of_step("summary")[0].spec.models
    assert {model.group: model.corpus for model in models} == {
        "child": "nl",
        "native": "en",
        "pupil": "nl + en",
    }
