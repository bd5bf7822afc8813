"""Richer designs, the audit, comparing models, and limits."""

import gzip
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from simreader import api
from simreader.core import limits
from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.core.tables import read_table
from simreader.corpora.formats.readers import read_passages
from simreader.demo import items as toy_items
from simreader.runner.plan_study import plan_study
from support.helpers import (
    ITEMS,
    adaptive_study,
    plan_of,
    run_study,
    simreader,
    tiny_study,
    write_study,
)


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def test_an_interaction_in_two_regions_after_a_context(tiny_model):
    cells = {
        "a": ("king", "lamp"),
        "b": ("king", "rope"),
        "c": ("queen", "lamp"),
        "d": ("queen", "desk"),
    }
    rows = [
        (
            item,
            condition,
            f"The [{person} {verb}] the [{thing}].",
            "The baker sold the pen. He left." * (item == 2),
        )
        for item, verb in enumerate(["sold", "found", "bought"], 1)
        for condition, (person, thing) in cells.items()
    ]
    pd.DataFrame(rows, columns=["item", "condition", "sentence", "context"]).to_excel(
        "items.xlsx", index=False
    )
    run_study(
        adaptive_study(
            tiny_model,
            type="contrast",
            stimuli="items.xlsx",
            effect="(a - b) - (c - d)",
            regions=["verb", "object"],
            unknown="keep",
        )
    )
    context = "the baker sold the pen . <eos> he left . <eos>"
    sentences = [f"{context} the {person} found the {thing}" for person, thing in cells.values()]
    a, b, c, d = (
        api.score(api.load_model(tiny_model), sentences, pretokenized=True)
        .groupby("sentence")
        .surprisal.last()
    )
    assert table("effects").set_index(["item", "region"]).effect["2", "object"] == pytest.approx(
        (a - b) - (c - d), abs=1e-4
    )
    assert list(table("surprisals").words[:2]) == ["king sold", "lamp"]
    assert list(table("fit").region) == ["verb", "object"]


def test_the_audit_before_and_after_training():
    extra = "4\tcognate\tThe zzqx sold the [pen].\n4\tcontrol\tThe null sold the [key].\n5\tcognate\tThe queen sold the [lamp].\n"
    Path("items.tsv").write_text(
        re.sub(r"\[(chair|rope|desk|key)\]", "[zzzzzzzzzzzz]", ITEMS + extra)
    )
    study = tiny_study(
        name="study",
        experiments={
            "it": tiny_study()["experiments"]["cognates"]
            | {"stimuli": "items.tsv", "unknown": "keep"}
        },
    )
    before = simreader("check", write_study(study)).stdout
    run_study(study)
    findings = table("audit").set_index("finding")
    assert all(details in before for details in findings.details)
    assert set(findings.index) == {
        "missing condition",
        "duplicate",
        "unknown words",
        "conditions differ in length",
        "conditions differ in frequency",
    }
    assert (
        findings.details["duplicate"]
        == "item 2 (cognate) and item 5 (cognate) are the same sentence"
    )
    assert list(table("dropped").what) == ["item 5"]

    vocabulary = api.load_model(next(Path().glob("results/models/lstm-*"))).vocabulary
    counts = table("counts").set_index(["item", "condition"])
    assert counts.count_nl["1", "cognate"] == vocabulary.counts["nl"][vocabulary.index["piano"]] > 0
    assert counts.loc[("4", "control"), ["rarest_before", "rarest_count_en"]].tolist() == [
        "null",
        0,
    ]

    assert findings["where"]["unknown words"] == "texts.en"
    study["texts"]["en"] |= YAML(typ="safe").load(findings.details["unknown words"])
    run_study(study)
    assert "unknown words" not in set(table("audit").finding)


@pytest.mark.parametrize("truth", ["one", "other"])
def test_the_comparison_picks_the_model_that_the_readers_were_simulated_from(
    story_model, tiny_model, truth
):
    folders, text = (
        {"one": story_model, "other": tiny_model},
        pd.DataFrame(toy_items.rows("demo-stories")),
    )
    words = api.score(api.load_model(folders[truth]), text.sentence)
    words["item"] = text["item"].to_numpy()[words.sentence - 1]
    words["position"] = words.groupby("item").cumcount() + 1
    chance = np.random.default_rng(0)
    simulated = (
        words.assign(
            reader=r, rt=300 + 40 * r + 8 * words.surprisal + chance.normal(0, 30, len(words))
        )
        for r in range(4)
    )
    pd.concat(simulated)[["reader", "item", "position", "rt"]].to_csv("times.csv", index=False)
    study = adaptive_study(
        None,
        type="reading_times",
        text="demo-stories",
        times="times.csv",
        rate=2,
        context="sentence",
        frequency=False,
        spillover=0,
        random_slopes=False,
    )
    study["models"] = {name: {"folder": str(folder)} for name, folder in folders.items()}
    study["experiments"]["it"]["models"] = list(folders)
    run_study(study)
    ranking = table("comparison")
    assert ranking[["label", "predictor"]].iloc[0].tolist() == [truth, "surprisal"]
    rival = ranking.query("label != @truth").iloc[0]
    assert rival.behind_best > 2 * rival.behind_best_se
    rows = table("effects").groupby("label").rt.agg(tuple)
    assert rows["one"] == rows["other"]


def test_archives_past_the_limits_are_refused():
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr("text", b"a\n" * 51_000_000)
    Path("line.gz").write_bytes(gzip.compress(b"a" * 11_000_000))
    nested = b"text"
    for _ in range(limits.ARCHIVE_NESTING + 1):
        nested = gzip.compress(nested)
    Path("nested.gz").write_bytes(nested)
    for name, message in {
        "bomb.zip": "unpacks to more than 100 MB",
        "line.gz": "a line can have",
        "nested.gz": "nested at most 4",
    }.items():
        with pytest.raises(SimreaderError, match=f"{name}.*{message}"):
            next(read_passages(InputFile("", name)))


def test_a_stream_that_does_not_say_its_size_is_stopped_at_the_limit(monkeypatch):
    monkeypatch.setattr("simreader.corpora.formats.archives.ARCHIVE_ALLOWANCE", 1000)
    Path("bomb.gz").write_bytes(gzip.compress(b"a\n" * 10**6))
    with pytest.raises(SimreaderError, match="unpacks to more than"):
        list(read_passages(InputFile("", "bomb.gz")))


def test_studies_past_the_limits_are_refused():
    laughs = "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
    )
    for content, message in [
        (laughs, "over 200,000 values"),
        ("#" * 2_000_000, "the limit is 1 MB"),
        ("a: " + "[" * 5000, ""),
    ]:
        Path("study.yaml").write_text(content)
        with pytest.raises(SimreaderError, match=f"study.yaml.*{message}"):
            plan_study(Path("study.yaml"))
    study = tiny_study()
    study["models"]["grid"] |= {"size": list(range(1, 101)), "seed": list(range(100))}
    with pytest.raises(SimreaderError, match="a group can have 10,000 models"):
        plan_of(study)


def test_init_overwrites_nothing():
    Path("items.csv").write_text("mine")
    assert "items.csv exists already" in simreader("init", ".", check=False).stdout
    assert [path.name for path in Path().iterdir()] == ["items.csv"]
