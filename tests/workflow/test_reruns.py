"""Through Snakemake itself, on a study of two models, a change reruns what it should and no more."""

import os
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from simreader.core.files import sha256
from simreader.core.tables import read_table
from support.helpers import (
    ITEMS,
    ROOT,
    jobs_in,
    pending,
    run_study,
    simreader,
    tiny_study,
    working_in,
    write_study,
)

AFTER_THE_FIT = {"estimates": 1, "figure": 2, "report": 1}
RESULTS = {"effects": 1, "fit": 1, **AFTER_THE_FIT}
# A network reads the items, and held-out text in both languages. Its n-gram baselines read the items.
READINGS, BASELINES = 3, 1
WITH_MODELS = RESULTS | {"summary": 1, "figure": 3}


def study():
    study = tiny_study()
    study["experiments"]["cognates"]["stimuli"] = "items.tsv"
    return study


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with working_in(folder):
        Path("items.tsv").write_text(ITEMS)
        write_study(study())
        assert jobs_in(simreader("run").stdout)["train"] == 2
    return folder


@pytest.fixture(autouse=True)
def _moved_copy(finished, tmp_path, _own_folder):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)


def weights():
    return {path: (sha256(path), path.stat().st_ino) for path in Path().glob("results/models/*/w*")}


def test_a_second_run_in_a_moved_folder_does_nothing():
    assert "Nothing to be done" in simreader("run").stdout


def test_a_hyperparameter_retrains_its_models_only_and_changing_it_back_none():
    figure = Path("results/tiny/figures/cognates.tsv")
    before = weights()
    first = figure.read_text()
    changed = study()
    changed["architectures"]["lstm"]["learning_rate"] = 4
    write_study(changed)
    assert jobs_in(simreader("run").stdout) == {
        "train": 1,
        "score": READINGS,
        "audit": 1,
        **WITH_MODELS,
    }
    assert figure.read_text() != first
    write_study(study())
    # The models that the figure now needs are older than it is.
    assert jobs_in(simreader("run", "figures").stdout) == {
        "effects": 1,
        "fit": 1,
        "estimates": 1,
        "summary": 1,
        "figure": 3,
    }
    assert figure.read_text() == first
    assert len(weights()) == 3
    assert before.items() < weights().items()


def test_studies_share_models_and_inherit_nothing():
    other = study() | {"name": "other"}
    del other["experiments"]
    other["models"]["grid"]["seed"] = [1, 2]
    jobs = pending("--configfile", write_study(other, "other.yaml"))
    assert jobs == {"corpus": 1, "train": 2, "summary": 1, "figure": 1, "report": 1}


def test_reordered_keys_change_nothing():
    def reversed_keys(value):
        if not isinstance(value, dict):
            return value
        return {key: reversed_keys(value[key]) for key in reversed(value)}

    write_study(reversed_keys(study()))
    assert not pending()


def test_renamed_keys_and_rescaled_shares_only_relabel_the_results():
    renamed = study()
    renamed["texts"] = {"z": renamed["texts"]["en"], "a": renamed["texts"]["nl"]}
    renamed["corpora"] = {"mixed": {"mix": {"z": 3, "a": 3}}}
    renamed["architectures"]["gated"] = renamed["architectures"].pop("lstm")
    renamed["models"] = {
        "all": {"corpus": "mixed", "architecture": ["srn", "gated"], "size": 8, "seed": 1}
    }
    renamed["experiments"]["cognates"] |= {"models": "all", "stimuli": "renamed.tsv"}
    Path("items.tsv").rename("renamed.tsv")
    write_study(renamed)
    assert pending() == {"audit": 1, **WITH_MODELS}


def test_touched_files_change_nothing():
    paths = [Path("config.yaml"), Path("items.tsv"), *Path("results").rglob("*")]
    for folder in ("scores", "models", "corpora", "texts"):
        paths += Path("results", folder).rglob("*")
    for seconds, path in enumerate(paths):
        os.utime(path, (2e9 + seconds,) * 2)
    assert not pending()


def test_deleted_corpora_and_records_change_nothing():
    for folder in ("results/corpora", "results/texts", "results/.plans", ".snakemake"):
        shutil.rmtree(folder)
    assert not pending()


def test_a_reinstalled_package_changes_nothing():
    shutil.copytree(ROOT / "workflow_scripts", "site", copy_function=shutil.copy)
    package = Path("site/simreader")
    for name in ("rules", "profiles"):
        shutil.copytree(ROOT / name, package / "workflow" / name, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", package / "workflow")
    output = simreader("run", "--verbose", env={"PYTHONPATH": str(Path("site").resolve())}).stdout
    assert "site/simreader/workflow" in output
    assert "Nothing to be done" in output
    with (package / "experiments/contrast/figure.py").open("a") as code:
        code.write("# drawn otherwise\n")
    output = simreader("run", "-n", env={"PYTHONPATH": str(Path("site").resolve())}).stdout
    assert jobs_in(output) == AFTER_THE_FIT


def test_devices_cores_and_queue_settings_change_nothing():
    write_study(study() | {"compute": {"device": "cuda", "threads": 3, "checkpoint_minutes": 1}})
    assert not pending("--cores", "7", "--default-resources", "slurm_partition=gpu", "runtime=5")


def test_no_trained_model_is_overwritten_even_by_force():
    before = weights()
    assert jobs_in(simreader("run", "models", "--forceall").stdout)["train"] == 2
    assert weights() == before
    simreader("run", "--delete-all-output")
    assert not list(Path().glob("results/tiny/*/*.tsv"))
    assert weights() == before


def test_editing_stimuli_rescores_and_refits():
    Path("items.tsv").write_text(ITEMS.replace("baker", "singer"))
    assert pending() == {"score": 1 + BASELINES, "audit": 1, **RESULTS}


def test_editing_a_formula_refits_and_redraws_the_intervals():
    changed = study()
    changed["experiments"]["cognates"]["fit"] = {"formula": "effect ~ 1 + (1 | item)"}
    write_study(changed)
    assert pending() == {"fit": 1, **AFTER_THE_FIT}


def test_a_deleted_figure_is_drawn_again():
    Path("results/tiny/figures/cognates.png").unlink()
    assert pending() == {"figure": 1, "report": 1}


def test_a_deleted_model_is_trained_again_and_its_results_follow():
    shutil.rmtree(next(Path().glob("results/models/srn-*")))
    assert pending() == {"train": 1, "score": READINGS, **WITH_MODELS}


def test_a_rate_search_shows_in_a_dry_run_and_is_not_repeated():
    changed = study()
    changed["architectures"]["srn"]["rate_search"] = {"corpus": "both", "size": 4, "epochs": 1}
    write_study(changed)
    assert pending("models") == {"trial": 4, "pick": 1, "train": 1, "summary": 1}
    run_study(changed)
    shutil.rmtree("results/trials")
    assert not pending()


def test_new_models_bring_back_deleted_corpora_and_rerun_no_old_model():
    for folder in ("results/corpora", "results/texts"):
        shutil.rmtree(folder)
    changed = study()
    changed["models"]["other"] = changed["models"]["grid"] | {"architecture": "srn", "seed": 2}
    write_study(changed)
    assert pending() == {"text": 2, "corpus": 1, "train": 1, "summary": 1, "figure": 1, "report": 1}


def test_a_file_as_the_target_follows_the_study_whatever_its_date():
    table = Path("results/tiny/figures/cognates.tsv")
    changed = study()
    before = read_table(table).effect
    changed["experiments"]["cognates"]["effect"] = "cognate - control"
    write_study(changed)
    shutil.rmtree(".snakemake")
    for path in [*Path("results").rglob("*"), Path("items.tsv")]:
        os.utime(path, (2.1e9, 2.1e9))
    output = simreader("run", table.with_suffix(".png")).stdout
    assert jobs_in(output) == {"effects": 1, "fit": 1, "estimates": 1, "figure": 1}
    assert list(read_table(table).effect) == list(-before)


@pytest.mark.parametrize(
    ("forced", "jobs"),
    [
        ("score", {"score": READINGS + BASELINES, **RESULTS}),
        ("results/tiny/tables/cognates.effects.tsv", RESULTS),
        ("fit_cognates.fit", {"fit": 1, **AFTER_THE_FIT}),
        ("corpus", {"corpus": 1, "score": 3, **RESULTS}),
    ],
)
def test_a_forced_rerun_reaches_all_that_follows_but_models(forced, jobs):
    assert pending("all", "--forcerun", forced) == jobs


def test_the_graph_and_the_summary_show_the_real_rules_and_files():
    graph = simreader("run", "--rulegraph").stdout
    names = dict(re.findall(r'(\d+)\[label = "(\S+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    rules = [
        "text",
        "corpus",
        "train",
        "score",
        "effects_cognates",
        "fit_cognates.fit",
        "report_page",
    ]
    assert edges >= {*pairwise(rules), ("effects_cognates", "figure_cognates")}
    Path("items.tsv").write_text(ITEMS.replace("baker", "singer"))
    summary = simreader("run", "--summary").stdout
    assert re.search(r"weights.safetensors\t.*\ttrain\t.*no update", summary)
    assert re.search(r"figures/cognates.png\t.*update pending", summary)


def test_config_changes_the_study_and_the_printed_commands_run_by_hand():
    change = "experiments={cognates: {title: By hand, fit: {reml: false}}}"
    output = simreader("run", "-n", "-p", "--config", change).stdout
    commands = re.findall(r"^Shell command: (.* step .*)", output, re.MULTILINE)
    # Snakemake prints these in the order of their names.
    steps = [command.split()[4] for command in sorted(commands)]
    assert steps == ["estimates", "figure", "figure", "fit", "report"]
    estimates, *figures, fit, report = sorted(commands)
    assert "--reads results/tiny/tables/cognates.effects.tsv" in fit
    assert "--writes results/tiny/tables/cognates.fit.tsv" in fit
    early = subprocess.run(report, shell=True, capture_output=True, text=True)
    assert "`report page` needs the step" in early.stderr
    for command in (fit, estimates, *figures, report):
        subprocess.run(command, shell=True, check=True)
    assert Path("results/tiny/figures/cognates.txt").read_text().startswith("By hand")
    assert not pending("--config", change)


CUSTOM_RULES = """
rule with_command:
    output: "command.txt"
    shell: "echo first > {output}"

rule with_parameter:
    output: "parameter.txt"
    params: word="first"
    shell: "echo {params.word} > {output}"
"""


def test_a_changed_command_or_parameter_reruns_a_custom_rule_and_none_of_ours():
    """A new release may change every command, and must not rescore or retrain users' models."""
    Path("mine.smk").write_text(CUSTOM_RULES)
    targets = ["command.txt", "parameter.txt"]
    write_study(study() | {"custom_rules": "mine.smk", "custom_targets": targets})
    assert jobs_in(simreader("run").stdout) == {"with": 2}

    Path("mine.smk").write_text(CUSTOM_RULES.replace("first", "second"))
    shutil.copytree(ROOT / "rules", "next-release/rules")
    snakefile = shutil.copy(ROOT / "Snakefile", "next-release")
    for path in Path("next-release/rules").glob("*.smk"):
        text = path.read_text().replace('"{STEP} ', '"nice {STEP} ')
        path.write_text(text.replace("files=files_of(", 'added="new", files=files_of('))
    assert pending("--snakefile", snakefile) == {"with": 2}
    forced = simreader("run", "-n", "-p", "--forceall", "--snakefile", snakefile).stdout
    assert re.search(r"^Shell command: nice .* step train ", forced, re.MULTILINE)
