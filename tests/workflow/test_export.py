"""A model that is exported, and used elsewhere: in a study, from the command line and from R."""

import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.corpora.registry import registry
from simreader.models.export import export_model
from support.helpers import ROOT, plan_of, run_study, simreader, tiny_study, working_in

STEPS = "download", "text", "corpus", "train", "import", "summary", "score", "effects"
GROUPS = {
    "trained": {"corpus": "both", "architecture": "lstm", "size": 8, "seed": 4},
    "counted": {"corpus": "both", "ngram": 2},
    "short": {"like": "trained", "memory": 1},
}


def table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv")).drop(columns="model")


def study_of(models):
    study = tiny_study(models=models)
    study["experiments"]["cognates"]["models"] = list(models)
    return study


def test_it_gives_the_same_scores_and_description_in_another_folder():
    run_study(study_of(GROUPS), *STEPS)
    Path("elsewhere").mkdir()
    groups = {}
    for _, row in read_table(Path("results/tiny/tables/models.tsv")).iterrows():
        folder = Path("results/models", row.model)
        archive = Path(f"elsewhere/{row.group}.zip")
        groups[row.group] = YAML().load(export_model(folder, archive, licence=None))
        groups[row.group]["archive"] = archive.name
    surprisals = table("cognates.surprisals").drop(columns="data")
    models = table("models")
    shutil.rmtree("results")
    with working_in("elsewhere"):
        run_study(study_of({name: dict(groups[name]) for name in GROUPS}))
        pd.testing.assert_frame_equal(table("cognates.surprisals").drop(columns="data"), surprisals)
        pd.testing.assert_frame_equal(table("models"), models)
        page = Path("results/tiny/report.html").read_text()
        assert "the exported model trained.zip (LSTM, size 8, seed 4)" in page
    card = zipfile.ZipFile("elsewhere/trained.zip").read("README.md").decode()
    source = registry()["demo-dutch"]
    assert f"| nl | demo-dutch | {source.credit} | {source.licence} |" in card
    assert source.note in card
    perplexity = models.set_index("group").test_perplexity_nl
    assert f"| test.nl | {perplexity['trained']:.2f} |" in card
    assert "| seed | 4 |" in card


def test_an_archive_by_url_is_verified_and_fetched_once(tiny_model):
    Path("served").mkdir()
    checksum = YAML().load(simreader("export", tiny_model, "served/m.zip").stdout)["sha256"]
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    group = {"archive": f"http://127.0.0.1:{server.server_port}/m.zip"}
    try:
        with pytest.raises(SimreaderError, match="a URL needs its `sha256`"):
            plan_of(study_of({"one": group}))
        with pytest.raises(SimreaderError, match="wrong checksum"):
            plan_of(study_of({"one": group | {"sha256": "a" * 64}}))
        study = study_of({"one": group | {"sha256": str(checksum)}})
        plan_of(study)
    finally:
        server.shutdown()
        server.server_close()
    run_study(study, *STEPS)
    assert set(table("cognates.effects").architecture) == {"lstm"}
    with pytest.raises(SimreaderError, match=f"its sha256 is {checksum}"):
        plan_of(study_of({"one": {"archive": "served/m.zip", "sha256": "a" * 64}}))


def test_a_broken_archive_is_refused_and_none_is_overwritten(tiny_model):
    path = Path("m.zip")
    export_model(tiny_model, path, licence=None)
    whole = path.read_bytes()
    with pytest.raises(SimreaderError, match="exists already"):
        export_model(tiny_model, path, licence=None)
    for content in (whole[:-50], whole[:3000] + bytes(50) + whole[3050:], b"text"):
        path.write_bytes(content)
        with pytest.raises(SimreaderError, match="not a whole archive"):
            api.load_model(path)


def test_the_manuals_r_example_scores_a_data_frame(tiny_model, monkeypatch):
    export_model(tiny_model, Path("my model.zip"), licence=None)
    code = re.search(r"(?s)```r\n(.*?)```", (ROOT / "docs/reference/commands.md").read_text())[1]
    Path("use.R").write_text(f"{code}\nwrite.csv(words, 'words.csv')")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    process = subprocess.run(["Rscript", "--vanilla", "use.R"], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    words = pd.read_csv("words.csv", keep_default_na=False)
    sentences = list(words.groupby("item", sort=False).word.agg(" ".join))
    assert len(sentences) > 1
    assert all(sentence.replace('"', '\\"') in code for sentence in sentences)
    expected = api.score(api.load_model(tiny_model), sentences)
    np.testing.assert_allclose(words.surprisal, expected.surprisal, atol=1e-5)
