"""simreader replaces or removes only what it made, is unchanged, and is needed by nothing kept."""

import shutil
from pathlib import Path

import pytest

from simreader import api
from simreader.cli.app import app
from simreader.core import SimreaderError, keeping, write_bytes
from simreader.core.files import writing_folder
from simreader.core.model_specs import MODEL_FILES, WEIGHTS
from simreader.runner.freshness import Freshness
from simreader.runner.pruning import prune_models
from simreader.runner.step import run_job
from simreader.runner.study_folder import claim_folder, remove_leftovers, require_own_folder
from support.helpers import ITEMS, jobs_in, plan_of, run_study, simreader, working_in, write_study

TABLES = Path("results/tiny/tables")
EFFECTS = TABLES / "words.effects.tsv"
STEPS = ("text", "corpus", "train", "import", "score", "effects")


def study(**changes):
    words = {"type": "contrast", "models": "short", "stimuli": "items {new}.tsv"}
    return {
        "name": "tiny",
        "texts": {
            "en": {"language": "en", "sources": "demo-english", "sentences": 300, "lowercase": True}
        },
        "corpora": {"en": {"mix": {"en": 1}}},
        "architectures": {
            "lstm": {"type": "lstm", "learning_rate": 2, "epochs": 1, "batch_size": 8}
        },
        "models": {
            "base": {"corpus": "en", "architecture": "lstm", "size": 4, "seed": 1},
            "short": {"like": "base", "memory": 2},
        },
        "experiments": {"words": words | {"effect": "control - cognate"}},
    } | changes


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with working_in(folder := tmp_path_factory.mktemp("made")):
        Path("items {new}.tsv").write_text(ITEMS)
        run_study(study(), *STEPS)
    return folder


@pytest.fixture
def models(made):
    """Copy a study that has run, and return its model and that model's twin with less memory."""
    shutil.copytree(made, ".", dirs_exist_ok=True, symlinks=True)
    return sorted(Path("results/models").iterdir(), key=lambda folder: "last" in folder.name)


@pytest.fixture(params=["today", "b2ce311"])
def release(request, models):
    """Leave the results as this release did. b2ce311 wrote the same files, but for the notes."""
    if request.param == "b2ce311":
        for notes in list(Path("results").rglob(keeping.NOTES)):
            shutil.rmtree(notes)
    return request.param


def kept():
    paths = Path("results").glob(f"**/{keeping.KEPT}/**/*")
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def prune(spared=None):
    """Prune for a study that has only the model in the folder `spared`, or only an untrained one."""
    model = {"folder": str(spared)} if spared else study()["models"]["base"] | {"size": 5}
    path = write_study(study(models={"it": model}, experiments={}), "spared.yaml")
    prune_models([path], confirm=None)


def test_only_our_own_unchanged_file_is_replaced_without_a_copy(caplog):
    write_bytes(EFFECTS, b"first")
    write_bytes(EFFECTS, b"second")
    assert not kept() and not caplog.text
    for edit in (b"mine", b"mine again"):
        EFFECTS.write_bytes(edit)
        write_bytes(EFFECTS, b"third")
    assert kept() == {"words.effects.tsv": b"mine", "words.effects-2.tsv": b"mine again"}
    assert f"{EFFECTS} has been changed since simreader made it, so it is kept as" in caplog.text


def test_a_folder_that_a_library_fills_keeps_the_users_files_and_outlasts_a_failure():
    folder = Path("results/downloads/pretrained")
    for content in ("first", "second"):
        with writing_folder(folder) as scratch:
            (scratch / "config.json").write_text(content)
            (scratch / "tokenizer.json").write_text(content)
    assert not kept()
    (folder / "config.json").write_text("mine")
    with pytest.raises(ZeroDivisionError), writing_folder(folder) as scratch:
        (scratch / "config.json").write_text(f"{1 / 0}")
    assert (folder / "tokenizer.json").read_text() == "second"
    with writing_folder(folder) as scratch:
        (scratch / "config.json").write_text("third")
    assert (kept(), (folder / "config.json").read_text()) == ({"config.json": b"mine"}, "third")


def test_a_forced_rerun_sets_aside_the_edited_table_alone(release):
    before = EFFECTS.read_bytes()
    EFFECTS.write_bytes(before + b"mine")
    plan = plan_of(study())
    for job in Freshness(plan, lambda job: not job.trains).pending(plan.of_step("effects")):
        run_job(plan, job)
    assert (kept(), EFFECTS.read_bytes()) == ({EFFECTS.name: before + b"mine"}, before)


def test_the_clean_up_says_what_it_removes_and_spares_what_is_edited_or_read(release, caplog):
    (TABLES / "words.effects.tex").write_text("mine")
    (TABLES / "words.dropped.tsv").write_text("edited")
    remove_leftovers(plan_of(study(experiments={})), needed=[str(EFFECTS.resolve())])
    assert {path.name for path in TABLES.glob("words*")} == {EFFECTS.name, "words.effects.tex"}
    assert kept() == {"words.dropped.tsv": b"edited"}
    assert "words.surprisals.tsv" in caplog.text.partition("no longer makes them:")[2]


def test_a_second_study_file_cannot_take_the_folder_of_the_first(models):
    plan = plan_of(study())
    first = Path("config.yaml")
    second = write_study(study(), "second.yaml")
    claim_folder(plan, first)
    require_own_folder(plan, first.resolve())
    with pytest.raises(SimreaderError, match=r"results of config\.yaml, and second\.yaml has"):
        require_own_folder(plan, second)
    write_study(study(name="renamed"))
    require_own_folder(plan, second)
    first.unlink()
    require_own_folder(plan, second)


def test_prune_removes_the_models_files_and_keeps_the_users(models, release):
    (models[0] / "notes.txt").write_text("mine")
    (models[0] / ".Rhistory").write_text("mine")
    prune()
    assert not any(folder.exists() for folder in models)
    # b2ce311 kept no checksum of these two.
    unproven = {"model.json", "curve.tsv"} if release == "b2ce311" else set()
    assert set(kept()) == {"notes.txt", ".Rhistory", *unproven}


def test_prune_leaves_a_changed_model_whole(models, release, caplog):
    (models[0] / WEIGHTS).write_bytes((models[0] / WEIGHTS).read_bytes()[:-4] + bytes(4))
    prune()
    assert all((models[0] / name).exists() for name in MODEL_FILES)
    assert "stays, since weights.safetensors has been changed" in caplog.text


@pytest.mark.parametrize("how", ["named", "renamed"])
def test_prune_keeps_the_weights_that_a_kept_twin_reads(models, release, how):
    twin = models[1] if how == "named" else models[1].rename("results/models/for-the-paper")
    prune(twin if how == "named" else None)
    assert len(api.score(api.load_model(twin), "the king")) == 2


def test_prune_leaves_the_users_own_folders_alone(models):
    copies = [Path("results/models/for-the-paper", models[0].name), Path("results/models/best")]
    for copy in copies:
        shutil.copytree(models[0], copy)
    prune()
    assert not models[0].exists()
    assert all((copy / WEIGHTS).exists() for copy in copies)


def test_a_twin_finds_its_weights_when_the_models_move_to_another_disk(models):
    shutil.copytree(models[0], "stored")
    twins = study(models=study()["models"] | {"base": {"folder": "stored"}})
    run_study(twins, "import")
    Path("far/away").mkdir(parents=True)
    Path("results/models").symlink_to(Path("results/models").rename("far/away/models").resolve())
    twin = run_study(twins, "import").of_step("import")[-1].folder
    assert len(api.score(api.load_model(twin), "the king")) == 2
    assert not kept()


@pytest.mark.parametrize("command", ["import-model", "export", "init"])
def test_a_command_writes_over_nothing_not_even_a_broken_link(models, command):
    Path("mine").mkdir()
    name, arguments = {
        "import-model": ("vocabulary.json", ["weights", "vocab", "mine"]),
        "export": ("model.zip", [str(models[0]), "mine/model.zip"]),
        "init": ("config.yaml", ["mine"]),
    }[command]
    Path("mine", name).symlink_to("on-a-disk-that-is-not-mounted")
    with pytest.raises(SimreaderError, match=f"mine/{name} exists already"):
        app([command, *arguments], standalone_mode=False)
    assert [path.is_symlink() for path in Path("mine").iterdir()] == [True]


def test_snakemake_follows_the_rule_before_a_job_and_when_it_deletes_all_output(models):
    before = EFFECTS.read_bytes()
    EFFECTS.write_text("first edit")
    output = simreader("run", EFFECTS, "--cores", "1").stdout
    assert jobs_in(output) == {"effects": 1}
    assert f"so it is kept as {TABLES}/kept/{EFFECTS.name}" in output
    assert EFFECTS.read_bytes() == before
    EFFECTS.write_text("second edit")
    untrained = study()
    untrained["models"]["larger"] = untrained["models"]["base"] | {"size": 5}
    write_study(untrained)
    output = simreader("run", "--delete-all-output").stdout
    assert sorted(kept().values()) == [b"first edit", b"second edit"]
    assert not [*TABLES.glob("*.tsv"), *Path().glob("results/corpora/*/*.safetensors")]
    assert "results/models" not in output
    assert len(api.score(api.load_model(models[1]), "the king")) == 2
