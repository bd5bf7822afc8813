"""A user's own kind of experiment and own rules, as `docs/how-to/extending.md` has them."""

import re
import shutil
from pathlib import Path

import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.runner.plan_study import plan_study
from support.helpers import (
    ROOT,
    adaptive_study,
    changed_steps,
    jobs_in,
    plan_of,
    run_study,
    simreader,
    tiny_study,
    write_study,
)

SENTENCES = ["the king sold the lamp", "the queen", "the baker found the rope in town"]


@pytest.fixture
def study(tiny_model):
    """Copy the example plugin into `mine/`, and return a study for that folder that uses it."""
    shutil.copytree(ROOT / "docs/examples/length", "mine/kinds/length")
    rows = [f"{item},{sentence}\n" for item, sentence in enumerate(SENTENCES)]
    Path("mine/text.csv").write_text("item,sentence\n" + "".join(rows))
    study = adaptive_study(tiny_model, type="length", sentences="text.csv")
    return study | {"plugins": {"length": "kinds/length"}}


def test_a_kind_from_outside_the_package_runs_to_the_report(study, tiny_model):
    path = write_study(study, "mine/study.yaml")
    check_output = simreader("check", path).stdout
    assert "runs code of its own, which is not checked: mine/kinds/length" in check_output

    simreader("run", "--configfile", path)
    words = api.score(api.load_model(tiny_model), SENTENCES)
    expected = words.groupby("sentence").surprisal.mean()
    tables = Path("results/study/tables")
    effects = read_table(tables / "it.effects.tsv")
    assert list(effects.surprisal) == pytest.approx(list(expected), abs=1e-4)
    assert list(read_table(tables / "it.fit.tsv").term) == ["(Intercept)", "length"]
    report = Path("results/study/report.html").read_text()
    assert "surprisal was averaged over each sentence" in report


@pytest.mark.parametrize(
    "file", ["measure", "effects", "figure", "methods", "effects_scale", "helper"]
)
def test_an_edit_of_any_of_a_plugins_files_reruns_all_its_steps(study, file):
    """Any of them may import another, as when `measure.py` takes a constant from `figure.py`."""
    before = plan_study(write_study(study, "mine/study.yaml"))
    with Path(f"mine/kinds/length/{file}.py").open("a") as code:
        code.write("# edited\n")
    after = plan_study(Path("mine/study.yaml"))
    assert changed_steps(before, after) == {
        "score",
        "effects",
        "fit",
        "estimates",
        "figure",
        "report",
    }


def test_a_copy_of_one_of_our_kinds_is_a_plugin():
    shutil.copytree(ROOT / "workflow_scripts/simreader/experiments/contrast", "twin")
    study = tiny_study(plugins={"twin": "twin"})
    study["experiments"]["again"] = study["experiments"]["cognates"] | {"type": "twin"}
    run_study(study, "text", "corpus", "train", "score", "effects")
    of_original = Path("results/tiny/tables/cognates.effects.tsv").read_text()
    of_copy = Path("results/tiny/tables/again.effects.tsv").read_text()
    assert of_copy == of_original


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"plugins": {"length": "nowhere"}}, "needs a file nowhere/__init__.py"),
        ({"plugins": {"length": "empty"}}, "should set `KIND"),
        ({"plugins": {"contrast": "empty"}}, "plugins.contrast: there is a kind of this name"),
        ({"plugins": ["empty"]}, "plugins: should hold keys and values"),
        ({"custom_rules": "gone.smk"}, "custom_rules: no file was found at gone.smk"),
    ],
)
def test_faulty_extensions_are_named(change, message):
    Path("empty").mkdir()
    Path("empty/__init__.py").touch()
    with pytest.raises(SimreaderError, match=message):
        plan_of(tiny_study(**change))


HANDLERS = """
onstart:
    print("their start", config["name"], config["colour"])

onsuccess:
    print("their end")
"""


def test_custom_rules_read_tables_and_models_and_follow_the_study():
    page = (ROOT / "docs/how-to/extending.md").read_text()
    rules = re.search(r"```snakemake\n(.*?)```", page, re.DOTALL)[1]
    Path("mine.smk").write_text(rules + HANDLERS)
    Path("sentences.txt").write_text(SENTENCES[0])
    means_path = Path("results/tiny/means.tsv")
    first_path = Path("results/tiny/first.tsv")
    targets = [str(means_path), str(first_path)]
    study = tiny_study(custom_rules="mine.smk", custom_targets=targets, compute={"threads": 1})
    study["models"] = {"readers": study["models"]["grid"] | {"architecture": "srn"}}
    study["experiments"]["cognates"]["models"] = "readers"
    run_study(study)

    output = simreader("run", "--config", "colour=red").stdout
    assert jobs_in(output) == {"means": 1, "first": 1}
    assert "their start tiny red" in output
    assert "their end" in output
    model = api.load_model(next(Path().glob("results/models/*")))
    expected = api.score(model, SENTENCES[0]).surprisal
    assert list(read_table(first_path).surprisal) == pytest.approx(list(expected), abs=1e-4)

    # With the effect turned round, the user's rule runs again and its mean changes sign.
    mean = read_table(means_path).effect[0]
    study["experiments"]["cognates"]["effect"] = "cognate - control"
    write_study(study)
    Path("results/tiny/tables/cognates.effects.tsv").unlink()
    output = simreader("run", means_path, "--config", "colour=red").stdout
    assert jobs_in(output) == {"effects": 1, "means": 1}
    assert read_table(means_path).effect[0] == pytest.approx(-mean)
