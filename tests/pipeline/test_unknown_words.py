"""Whether `<unk>` is trained, and the validation of an imported model."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from support.helpers import plan_of, run_study, tiny_study
from unit.models.test_importing import WORDS, RNNModel

WARNING = "<unk> is never trained"


def open_text(**settings):
    """Every other sentence has a word of its own, so held-out text always has unknown ones."""
    chance = random.Random(0)
    lines = [
        " ".join([*chance.choices(["the", "king", "null", "saw"], k=6), *[f"w{n}"] * (n % 2), "."])
        for n in range(200)
    ]
    Path("text.txt").write_text("\n".join(lines))
    study = tiny_study(experiments={}, corpora={"own": {"mix": {"own": 1}}})
    study["texts"] = {"own": {"language": "en", "sources": "text.txt"} | settings}
    study["models"]["grid"] |= {"corpus": "own", "architecture": "lstm"}
    return study


def words_of(plan, part):
    folder = Path(plan.of_step("text")[0].folder)
    words = Vocabulary.load(folder).words
    return [[words[n] for n in each] for each in as_sentences(load_streams(folder)[part])]


def model_row():
    return read_table(Path("results/tiny/tables/models.tsv")).iloc[0]


def test_an_untrained_unk_is_named_before_training_afterwards_and_in_the_methods(caplog):
    run_study(open_text(min_count=1), "text", "corpus")
    assert WARNING in caplog.text
    caplog.clear()
    run_study(open_text(min_count=1))
    assert "The corpus 'own' has no unknown word" in caplog.text
    assert model_row().train_unknown == 0
    assert "“own” met no unknown word" in Path("results/tiny/report.html").read_text()


def test_the_rarest_words_can_be_kept_for_unk(caplog):
    plan = run_study(open_text(min_count=2, extra_words=["w1"]))
    counts = Counter(word for each in words_of(plan, "train") for word in each)
    rare = [word for word, count in counts.items() if count == 1 and word != "w1"]
    assert model_row().train_unknown == pytest.approx(len(rare) / counts.total())
    known = Vocabulary.load(Path(plan.of_step("train")[0].folder)).words
    assert set(known) == {"<eos>", "<unk>", "the", "king", "null", "saw", ".", "w1"}
    page = Path("results/tiny/report.html").read_text()
    assert "seen under 2 times" in page
    assert WARNING not in caplog.text and "met no unknown word" not in page


def with_import(**settings):
    theirs = RNNModel()
    torch.save(theirs.state_dict(), "weights")
    Path("vocab").write_text("\n".join(WORDS))
    group = {"weights": "weights", "vocabulary": "vocab", "validation": "own"} | settings
    return open_text() | {"models": {"L1": group}}, theirs


def test_an_imported_model_gets_a_validation_perplexity():
    study, theirs = with_import()
    valid = words_of(run_study(study), "valid")
    known = [[word if word in WORDS else "<unk>" for word in each] for each in valid]
    bits = np.concatenate([theirs.surprisal([*each, "<eos>"]) for each in known])
    assert model_row().valid_perplexity == pytest.approx(2 ** bits.mean(), rel=1e-5)
    unknown = [word == "<unk>" for each in known for word in each]
    assert model_row().valid_unknown_en == pytest.approx(np.mean(unknown))


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"validation": "onw"}, "no text 'onw'"), ({"lowercase": True}, "agree on `lowercase`")],
)
def test_a_validation_text_that_does_not_fit_is_refused(settings, message):
    with pytest.raises(SimreaderError, match=rf"config.yaml.*models.L1.validation: .*{message}"):
        plan_of(with_import(**settings)[0])
