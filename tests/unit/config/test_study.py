"""Reading a study file: its defaults, its YAML, and errors that name the line and the key."""

from dataclasses import asdict
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.runner.plan_study import plan_study

STUDY = """name: mine
texts:
  en: {language: en, sources: [demo-english]}
corpora:
  english: {mix: {en: 1}}
architectures:
  lstm:
    type: lstm
    learning_rate: 20
models:
  grid: {corpus: english, architecture: [lstm, srn, transformer], size: 32, seed: [1, 2]}
experiments:
  cognates:
    type: contrast
    models: grid
    stimuli: demo-cognates
    effect: control - cognate
"""


def plan(old="", new=""):
    """Plan the study with the first `old` in its text replaced by `new`."""
    assert old in STUDY
    Path("study.yaml").write_text(STUDY.replace(old, new, 1))
    return plan_study(Path("study.yaml"))


def test_the_defaults_are_the_papers():
    specs = {job.spec.shape.type: job.spec for job in plan().of_step("train")}
    shared = {"batch_size": 64, "epochs": 10, "clip": 0.25, "patience": 3, "decay": 4}
    shared |= {"optimiser": "sgd", "options": (), "keep": "best"}
    for architecture, bptt, layers, rate in [
        ("srn", 3, 1, 2),
        ("lstm", 35, 2, 20),
        ("transformer", 35, 8, 2),
    ]:
        spec = specs[architecture]
        assert asdict(spec.schedule) == {"bptt": bptt, "learning_rate": rate, **shared}
        assert spec.shape.layers == layers
        assert spec.shape.dropout == 0.2
    assert specs["transformer"].shape.heads == 8


def test_it_is_yaml_1_2():
    assert plan("language: en", "language: no").of_step("text")[0].spec.language == "no"
    training = plan("rate: 20", "rate: 1e-3").of_step("train")[0]
    assert training.spec.schedule.learning_rate == 1e-3


def test_a_study_saved_on_windows_is_the_same_study():
    clean = plan().jobs.keys()
    Path("study.yaml").write_bytes(
        STUDY.replace("\n", "\r\n")
        .replace("type: lstm", "type: LSTM")
        .replace("type: contrast", "type: Contrast")
        .encode("utf-8-sig")
    )
    assert plan_study(Path("study.yaml")).jobs.keys() == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("learning_rate", "learning_rat", "line 9, architectures.lstm.learning_rat: unknown key. Did you mean 'learning_rate'?"),
        ("rate: 20", "rate: 0,5", "line 9, architectures.lstm.learning_rate: should be a valid number, not '0,5'"),
        ("rate: 20", "rate: -1", "learning_rate: should be greater than 0, not -1"),
        ("rate: 20", "rate: .inf", "learning_rate: should be a finite number"),
        ("rate: 20", "rate: 20\n    learning_rate: 2", 'line 10: found duplicate key "learning_rate"'),
        ("rate: 20", "rate: 20\n    heads: 2", "line 10, architectures.lstm.heads: neither lstm nor sgd has"),
        ("    type: lstm", "\ttype: lstm", "line 8"),
        ("    type: lstm\n", "", "architectures.lstm: the key `type` is missing"),
        ("size: 32", "size: true", "models.grid.size: should be a valid integer, not True"),
        ("size: 32", "size: 30", "models.grid.size: 30 cannot be divided among transformer's 8 heads"),
        ("[1, 2]", "[1, 1]", "models.grid.seed: entry 2 repeats"),
        ("corpus: english", "corpus: englsh", "line 11, models.grid.corpus: there is no corpus 'englsh'. Did you mean 'english'?"),
        ("{en: 1}", "{nl: 1}", "corpora.english.mix.nl: there is no text 'nl'"),
        ("{en: 1}}", "{en: 1}, order: [nl]}", "corpora.english.order: must list the texts"),
        ("demo-english", "demo-englsh", "Did you mean 'demo-english'?"),
        ("demo-english", "demo-cognates", "is a source of stimuli, not of text"),
        ("language: en", "language: en, extra_words: [null]", "texts.en.extra_words[1]: YAML reads this as None"),
        ("demo-cognates", "items.csv", "line 16, experiments.cognates.stimuli: no file was found at items.csv"),
        ("demo-cognates", "{path: demo-cognates, language: de}", "none of the models is trained on 'de'"),
        ("effect:", "efect:", "line 17, experiments.cognates.efect: unknown key. Did you mean 'effect'?"),
        ("control - cognate", "control * cognate", "experiments.cognates.effect: write a sum"),
        ("name: mine", "name: ../up", "name: '../up' names a file"),
        ("name: mine", "name: models", "name: results/models is shared"),
    ],
)  # fmt: skip
def test_errors_name_the_file_and_the_key(old, new, message):
    with pytest.raises(SimreaderError, match=r"^study\.yaml") as error:
        plan(old, new)
    assert message in str(error.value)
