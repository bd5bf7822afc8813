"""Nothing is trusted blindly: damaged, replaced, doubled and left-over results."""

import json
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

from simreader.core import files
from simreader.core.errors import SimreaderError
from simreader.core.files import read_json, sha256, write_bytes, write_json
from simreader.core.model_specs import MODEL_FILES, RECORD, WEIGHTS
from simreader.core.tables import read_table
from simreader.demo import items as demo_items
from simreader.experiments.contrast import measure
from simreader.models.snapshots import replay_snapshots
from simreader.models.store import load_model
from simreader.runner.freshness import Freshness, has_model
from simreader.runner.receipts import receipt_path
from simreader.runner.step import run_job
from simreader.runner.study_folder import remove_leftovers
from simreader.runner.workflow_run import WorkflowRun
from support.helpers import (
    ITEMS,
    adaptive_study,
    contrast_scoring,
    plan_of,
    run_study,
    tiny_study,
    working_in,
)

TABLES = Path("results/tiny/tables")
EFFECTS = ("text", "corpus", "train", "import", "score", "effects")


def study():
    study = tiny_study()
    study["models"]["grid"] |= {"architecture": "lstm", "snapshots": 1}
    study["experiments"]["cognates"] |= {"stimuli": "items.tsv", "fits": {"extra": {}}}
    return study


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    with working_in(folder := tmp_path_factory.mktemp("made")):
        Path("items.tsv").write_text(ITEMS)
        run_study(study())
    return folder


@pytest.fixture
def model(made):
    shutil.copytree(made, ".", dirs_exist_ok=True)
    return next(Path().glob("results/models/*"))


def due(changed=None):
    return {job.step for job in Freshness(plan_of(changed or study())).pending()}


AFTER_SCORES = {"effects", "fit", "estimates", "figure", "report"}
AFTER_MODELS = {"summary", "audit", "score", *AFTER_SCORES}


@pytest.mark.parametrize(
    ("pattern", "if_cut", "if_gone"),
    [
        ("texts/en*/tokens.safetensors", {"text", "corpus", "score", *AFTER_SCORES}, set()),
        ("corpora/*/vocabulary.json", {"corpus", "score", *AFTER_SCORES}, set()),
        *((f"models/*/{name}", {"train", *AFTER_MODELS}, None) for name in MODEL_FILES),
        ("models/*/curve.tsv", set(), None),
        ("scores/contrast-*/scores.tsv", {"score", *AFTER_SCORES}, set()),
        ("tiny/tables/cognates.effects.tsv", AFTER_SCORES, None),
        ("tiny/figures/cognates.pdf", {"figure", "report"}, None),
        ("tiny/tables/models.tex", {"report"}, None),
    ],
)
def test_what_is_cut_short_or_gone_is_due(model, pattern, if_cut, if_gone):
    (path,) = Path("results").glob(pattern)
    assert not due()
    path.write_bytes(path.read_bytes()[:-20])
    assert due() == if_cut
    path.unlink()
    assert due() == (if_cut if if_gone is None else if_gone)


def test_the_remains_of_a_damaged_model_are_kept(model):
    weights = (model / WEIGHTS).read_bytes()
    (model / WEIGHTS).write_bytes(weights[:100])
    run_study(study(), "train")
    assert (model / WEIGHTS).read_bytes() == weights
    assert (model / "kept" / WEIGHTS).read_bytes() == weights[:100]
    assert not due()


def test_a_model_outlives_snakemakes_cleaning_up_after_its_job(model):
    run = WorkflowRun(studies=[], config={}, is_forced=lambda job: False)
    (job,) = run.plan.of_step("train")
    for path in job.outputs:
        assert run.makes(path)
        run.clear_output(path)
    assert has_model(job)


def change_weights(model):
    content = bytearray((model / WEIGHTS).read_bytes())
    content[-1] ^= 1
    (model / WEIGHTS).write_bytes(content)


def test_changed_weights_are_refused_and_another_whole_model_is_scored_again(model):
    change_weights(model)
    with pytest.raises(SimreaderError, match=r"weights.safetensors is not the file that training"):
        due()
    record = read_json(model / RECORD)
    record["sha256"][WEIGHTS] = sha256(model / WEIGHTS)
    write_json(model / RECORD, record)
    shutil.rmtree("results/scores")
    assert due() == AFTER_MODELS


def test_lost_snapshots_are_named(model):
    next(model.glob("snapshot-*")).rename(model / "snapshot-0.safetensors")
    with pytest.raises(SimreaderError, match="has lost snapshots"):
        next(replay_snapshots(load_model(model)))


def test_a_stage_whose_earlier_model_was_replaced_says_so(model, caplog):
    staged = study()
    staged["models"]["pupil"] = staged["models"]["grid"] | {"after": "grid"}
    run_study(staged, "corpus", "train")
    assert not caplog.text
    change_weights(model)
    write_json(model / RECORD, read_json(model / RECORD) | {"sha256": {}})
    due(staged)
    assert f"went on from other weights than {model} has now" in caplog.text


def test_a_large_files_remembered_checksum_follows_an_edit_that_keeps_its_size_and_date(model):
    path = Path("large")
    path.write_bytes(bytes(2**21))
    first = files.checksum(path)
    status = path.stat()
    time.sleep(0.02)
    path.write_bytes(b"1" * 2**21)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert first != files.checksum(path) == sha256(path)
    assert len(list(Path("results/.checksums").iterdir())) == 2


def test_items_that_are_edited_and_put_back_during_a_job_leave_no_trusted_scores(
    model, monkeypatch
):
    real = measure.read_items

    def read_other_items(sheet):
        Path("items.tsv").write_text(ITEMS.replace("king", "queen"))
        items = real(sheet)
        Path("items.tsv").write_text(ITEMS)
        return items

    plan = plan_of(study())
    monkeypatch.setattr(measure, "read_items", read_other_items)
    with pytest.raises(SimreaderError, match=r"items.tsv has changed since this run began"):
        run_job(plan, contrast_scoring(plan))
    assert "score" in due()


def as_format_1(plan):
    """Leave the bookkeeping of 2c69319: markers and key files, and no receipts or checksums."""
    for job in plan.jobs.values():
        receipt_path(plan, job).unlink(missing_ok=True)
        if job.folder:
            Path(job.folder, ".done").touch()
        else:
            write_bytes(Path(f"results/tiny/.keys/{job.step}.{job.name}/0123abcd"), b"")
    for notes in list(Path("results").rglob(".made")):
        shutil.rmtree(notes)
    not_yet_made = ("*.R", "*.json", "*.means.*", "*.words.*", "*.baselines.*", "*.competence.*")
    for pattern in not_yet_made:
        for path in TABLES.glob(pattern):
            path.unlink()
    for path in Path().glob("results/models/*/model.json"):
        record = read_json(path)
        write_json(path, {key: record[key] for key in record if key not in ("sha256", "curve")})


def test_results_of_format_1_keep_their_texts_and_models_and_give_the_same_tables(model):
    before = {path: path.read_bytes() for path in TABLES.glob("[!.]*.*")}
    as_format_1(plan_of(study()))
    assert due() == AFTER_MODELS
    plan = plan_of(study())
    assert not Freshness(plan).pending(plan.of_step("corpus"))
    run_study(study())
    assert {path: path.read_bytes() for path in TABLES.glob("[!.]*.*")} == before
    change_weights(model)
    assert due() == AFTER_MODELS


@pytest.mark.parametrize("is_old", [False, True])
def test_what_a_study_no_longer_makes_leaves_and_the_users_files_stay(model, is_old):
    if is_old:
        as_format_1(plan_of(study()))
    mine = [TABLES / "cognates.mine.tsv", Path("results/tiny/figures/cognates-final.png")]
    for path in mine:
        path.touch()
    shutil.copytree("results/tiny", "results/copy")
    remove_leftovers(plan_of(study() | {"name": "copy", "experiments": {}}))
    left = {path.name for path in Path("results/copy").glob("[!.]*/cognates*")}
    assert left == {path.name for path in mine}
    assert Path("results/copy/figures/models.curves.png").exists()
    assert (TABLES / "cognates.fit-extra.tex").exists()


@pytest.mark.parametrize("twin", [{}, {"corpus": "twin"}, {"snapshots": 0}, "by folder"])
def test_a_model_takes_part_once_however_many_names_it_has(model, twin):
    alone = read_table(TABLES / "cognates.effects.tsv")
    doubled = study()
    doubled["corpora"]["twin"] = doubled["corpora"]["both"]
    grid = doubled["models"]["grid"]
    doubled["models"]["again"] = {"folder": str(model)} if twin == "by folder" else grid | twin
    doubled["experiments"]["cognates"]["models"] = ["grid", "again"]
    run_study(doubled, *EFFECTS)
    pd.testing.assert_frame_equal(read_table(TABLES / "cognates.effects.tsv"), alone)
    assert read_table(TABLES / "cognates.dropped.tsv").what[0].endswith("of again")


@pytest.mark.parametrize("names", [["1", "2"], ["01", "1"], ["true", "false"]])
def test_priming_conditions_stay_text(story_model, names):
    rows = pd.DataFrame(demo_items.generate_rows("demo-datives"))
    rows.assign(condition=names * (len(rows) // 2)).to_csv("items.csv", index=False)
    sizes = {"primes": 3, "filler_sentences": 3, "samples": 2, "rates": 0.2, "fillers": "native"}
    run_study(
        adaptive_study(story_model, type="priming", stimuli="items.csv", conditions=names, **sizes)
    )
    fit = read_table(Path("results/study/tables/it.fit-structures.tsv"), labels=["prime"])
    assert list(fit.prime) == names
    assert fit.estimate.notna().all()


def test_names_that_come_from_files_follow_them(tiny_model):
    Path("items.tsv").write_text(ITEMS + "4\tcognate\tThe [pen].\n")
    Path("items.jsonl").write_text(
        json.dumps({"sentence_good": "the pen", "sentence_bad": "pen the"})
    )
    for name in ("first", "second"):
        study = adaptive_study(tiny_model, type="suites", suites=f"{name}.jsonl")
        contrast = tiny_study()["experiments"]["cognates"]
        study["experiments"]["words"] = contrast | {"models": "one", "stimuli": f"{name}.tsv"}
        for suffix in ("tsv", "jsonl"):
            next(Path().glob(f"*.{suffix}")).rename(f"{name}.{suffix}")
        run_study(study, "import", "score", "effects", "audit")
        assert read_table(Path("results/study/tables/it.effects.tsv")).suite[0] == name
        assert read_table(Path("results/study/tables/words.audit.tsv"))["where"][0] == f"{name}.tsv"


def sources(name):
    study = tiny_study()
    study["texts"]["en"]["sources"] = name
    return list(plan_of(study).of_step("text")[0].files)


def test_sources_follow_links_and_stay_out_of_results():
    for name in ("books/a", "elsewhere/b", "results/tiny/c", "books/old/.plans/d", "books/old/e"):
        write_bytes(Path(f"{name}.txt"), name.encode())
    Path("books/more").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../books")
    assert sources("books") == ["books/a.txt", "books/more/b.txt"]
    Path("elsewhere/back").unlink()
    assert sources("**/*.txt") == ["books/a.txt", "books/more/b.txt", "elsewhere/b.txt"]
    assert sources("results/tiny/*.txt") == ["results/tiny/c.txt"]
    shutil.rmtree("elsewhere")
    with pytest.raises(
        SimreaderError, match=r"books/more is a link to \.\./elsewhere, which is not"
    ):
        sources("books")
