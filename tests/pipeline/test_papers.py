"""`studies/papers.yaml`: that it runs, and that it gives the published perplexities."""

import os
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd
import pytest

from simreader.config.load import load_study
from simreader.core.model_specs import Tokeniser
from simreader.core.tables import read_table
from simreader.corpora.registry import registry
from simreader.corpora.vocabulary import Vocabulary
from simreader.materials.datasets import read_natural_stories
from simreader.materials.lexicon import Lexicon
from simreader.runner.preflight import preflight
from support.helpers import ROOT, run_study
from support.small_mirror import build_mirror

PAPERS = ROOT / "studies/papers.yaml"
MIRROR = os.environ.get("SIMREADER_MIRROR")  # which each test starts without
# Each key that is a size, wherever it stands in the file
SMALL = {
    "sentences": 500, "size": [32, 40, 64], "seed": [1, 2], "epochs": 1, "batch_size": 8,
    "orders": 1, "primes": 5, "filler_sentences": 5, "samples": 3, "rate_sentences": 10,
}  # fmt: skip


def shrunken(content):
    if not isinstance(content, dict):
        return content
    sizes = {key: SMALL[key] for key in content.keys() & SMALL}
    if isinstance(content.get("size"), int):
        sizes["size"] = 16
    return {key: shrunken(each) for key, each in content.items()} | sizes


def table(name):
    return read_table(Path(f"results/papers/tables/{name}.tsv"))


@pytest.mark.slow
def test_at_small_sizes_it_runs_to_its_report_and_judges_every_claim(shared, monkeypatch, caplog):
    study, mirror = shrunken(load_study(PAPERS, {}).content), Path("mirror").resolve()
    own = (study["experiments"][name]["stimuli"] for name in ("cognates", "relatives"))
    bundled = [registry()[e["path"] if isinstance(e, dict) else e].bundled for e in own]
    build_mirror(shared / "data", mirror, bundled)
    monkeypatch.setenv("SIMREADER_MIRROR", str(mirror))
    for name, entry in list(registry().items()):
        # A small file has another checksum, and one that is missing must not be fetched.
        remotes = tuple(replace(each, url=each.path, sha256=None) for each in entry.remotes)
        monkeypatch.setitem(registry(), name, replace(entry, remotes=remotes))

    preflight(run_study(study, "download"), ["fit", "scorecard"], is_strict=True)
    run_study(study)

    card = table("scorecard").set_index("id")
    assert not card.filter(like="verdict").eq("not run").any(axis=None), card.why.dropna().to_dict()
    assert list(card.index[card.ours.isna()]) == ["c-l1"]  # an imported model has no corpus
    assert card.ours["ppl-size"].startswith("8 parts") and card.ours["gp-32"].startswith("6 parts")
    assert card.verdict_beside.notna().sum() >= card.beside.notna().sum() > 0
    assert "could not be fitted" not in caplog.text
    models = table("models")
    assert set(models.status) == {"trained"} and models.valid_perplexity.notna().all()
    # The other texts are far larger than their vocabularies, but for this test.
    assert (models.query("group in ('L2', 'L2-unaugmented')").train_unknown > 0).sum() == 5
    assert "was chosen" in Path("results/papers/report.html").read_text()


def their_tokens(data):
    """Van Schijndel and Linzen's models read the leaves of the corpus's Penn trees."""
    trees = (data / "naturalstories/all-parses-aligned.txt.penn").read_text()
    trees = re.sub("``|''", "'", trees).replace("peaked", "peeked")
    return [
        [w.rsplit("/", 1)[0] for tag, w in re.findall(r"\((\S+) ([^\s()]+)\)", t) if tag != "-NONE-"]
        for t in trees.split("(ROOT")[1:]
    ]  # fmt: skip


def stories(data):
    folder = data / "naturalstories"
    return read_natural_stories(folder / "all_stories.tok", folder / "stories-aligned.conllx")


def gulordavas_vocabulary(data):
    return Vocabulary((data / "gulordava-vocab/vocab.txt").read_text().split())


def test_l1_reads_the_papers_tokens_in_all_but_four_sentences(shared):
    data = shared / "data"
    vocabulary = gulordavas_vocabulary(data)
    lexicon = Lexicon(vocabulary, Tokeniser(trust_vocabulary=True))
    ours = (list(chain(*lexicon.tokens_of(each.split()))) for each in stories(data).sentence)
    same = [
        list(vocabulary.encode(a)) == list(vocabulary.encode(b))
        for a, b in zip(ours, their_tokens(data), strict=True)
    ]
    assert (len(same), sum(same)) == (485, 481)


@pytest.mark.slow
def test_gulordavas_model_has_the_published_perplexities(shared, monkeypatch):
    data = shared / "data"
    mirror = Path(MIRROR or data)
    if not (mirror / registry()["gulordava-lstm"].remotes[0].path).exists():
        pytest.skip("needs Gulordava's checkpoint in SIMREADER_MIRROR")
    monkeypatch.setenv("SIMREADER_MIRROR", str(mirror))
    # The last digit needs their spelling of those four sentences, which no reading times fit.
    known = gulordavas_vocabulary(data).index
    spelt = [" ".join(w if w in known else "<unk>" for w in each) for each in their_tokens(data)]
    stories(data).assign(sentence=spelt).to_csv("text.csv", index=False)
    pd.DataFrame({"item": 1, "position": [2, 3], "rt": [300, 310]}).to_csv("times.csv", index=False)
    papers = load_study(PAPERS, {}).content
    own = {"models": "L1", "text": "text.csv", "times": "times.csv"}
    experiment = {k: v for k, v in papers["experiments"]["stories"].items() if k != "alignment"}
    study = {
        "name": "papers",
        "models": {"L1": papers["models"]["L1"] | {"validation": None}},
        "experiments": {"stories": experiment | own},
    }
    run_study(study, "download", "import", "score", "effects")
    found = table("stories.perplexity").query("texts == 'all'").perplexity
    assert list(found) == pytest.approx([141.49, 86.99], abs=0.01)
