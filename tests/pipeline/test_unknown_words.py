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
from support.foreign_models import WORDS, RNNModel
from support.helpers import plan_of, run_study, tiny_study

WARNING = "<unk> is never trained"


def open_vocabulary_study(**settings):
    """Every other sentence has a word of its own, so held-out text always has unknown ones."""
    generator = random.Random(0)
    lines = []
    for number in range(200):
        words = generator.choices(["the", "king", "null", "saw"], k=6)
        if number % 2:
            words.append(f"w{number}")
        lines.append(" ".join([*words, "."]))
    Path("text.txt").write_text("\n".join(lines))
    study = tiny_study(experiments={}, corpora={"own": {"mix": {"own": 1}}})
    study["texts"] = {"own": {"language": "en", "sources": "text.txt"} | settings}
    study["models"]["grid"] |= {"corpus": "own", "architecture": "lstm"}
    return study


def sentences_of(plan, part):
    folder = Path(plan.of_step("text")[0].folder)
    words = Vocabulary.load(folder).words
    sentences = as_sentences(load_streams(folder)[part])
    return [[words[token] for token in sentence] for sentence in sentences]


def model_row():
    return read_table(Path("results/tiny/tables/models.tsv")).iloc[0]


def test_an_untrained_unk_is_named_before_training_afterwards_and_in_the_methods(caplog):
    run_study(open_vocabulary_study(min_count=1), "text", "corpus")
    assert WARNING in caplog.text
    caplog.clear()
    run_study(open_vocabulary_study(min_count=1))
    assert "The corpus 'own' has no unknown word" in caplog.text
    assert model_row().train_unknown == 0
    assert "“English” met no unknown word" in Path("results/tiny/report.html").read_text()


def test_the_rarest_words_can_be_kept_for_unk(caplog):
    plan = run_study(open_vocabulary_study(min_count=2, extra_words=["w1"]))
    counts = Counter(word for sentence in sentences_of(plan, "train") for word in sentence)
    rare = [word for word, count in counts.items() if count == 1 and word != "w1"]
    assert model_row().train_unknown == pytest.approx(len(rare) / counts.total())
    known = Vocabulary.load(Path(plan.of_step("train")[0].folder)).words
    assert set(known) == {"<eos>", "<unk>", "the", "king", "null", "saw", ".", "w1"}
    page = Path("results/tiny/report.html").read_text()
    assert "seen under 2 times" in page
    assert WARNING not in caplog.text
    assert "met no unknown word" not in page


def study_with_import(**settings):
    original = RNNModel()
    torch.save(original.state_dict(), "weights")
    Path("vocab").write_text("\n".join(WORDS))
    group = {"weights": "weights", "vocabulary": "vocab", "validation": "own"} | settings
    return open_vocabulary_study() | {"models": {"L1": group}}, original


def test_an_imported_model_gets_a_validation_perplexity():
    study, original = study_with_import()
    valid = sentences_of(run_study(study), "valid")
    known = [[word if word in WORDS else "<unk>" for word in sentence] for sentence in valid]
    bits = np.concatenate([original.surprisal([*words, "<eos>"]) for words in known])
    assert model_row().valid_perplexity == pytest.approx(2 ** bits.mean(), rel=1e-5)
    unknown = [word == "<unk>" for words in known for word in words]
    assert model_row().valid_unknown_en == pytest.approx(np.mean(unknown))


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"validation": "onw"}, "no text 'onw'"), ({"lowercase": True}, "agree on `lowercase`")],
)
def test_a_validation_text_that_does_not_fit_is_refused(settings, message):
    study, _ = study_with_import(**settings)
    with pytest.raises(SimreaderError, match=rf"config.yaml.*models.L1.validation: .*{message}"):
        plan_of(study)
