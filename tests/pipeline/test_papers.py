"""`studies/papers.yaml`: that it runs, and that it gives the published perplexities."""

import os
import re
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
from support.helpers import run_study
from support.small_papers import PAPERS, shrunken, use_small_mirror

MIRROR = os.environ.get("SIMREADER_MIRROR")  # which each test starts without


def table(name):
    return read_table(Path(f"results/papers/tables/{name}.tsv"))


@pytest.mark.slow
def test_at_small_sizes_it_runs_to_its_report_and_judges_every_claim(shared, monkeypatch, caplog):
    study = shrunken(load_study(PAPERS, {}).content)
    use_small_mirror(study, shared / "data", monkeypatch)

    preflight(run_study(study, "download"), ["fit", "scorecard"], is_strict=True)
    run_study(study)

    card = table("scorecard").set_index("id")
    assert not card.filter(like="verdict").eq("not run").any(axis=None), card.why.dropna().to_dict()
    assert list(card.index[card.ours.isna()]) == ["c-l1"]  # an imported model has no corpus
    assert card.ours["ppl-size"].startswith("8 parts")
    assert card.ours["gp-32"].startswith("6 parts")
    assert card.verdict_beside.notna().sum() >= card.beside.notna().sum() > 0
    assert "could not be fitted" not in caplog.text
    models = table("models")
    assert set(models.status) == {"trained"}
    assert models.valid_perplexity.notna().all()
    # The other texts are far larger than their vocabularies, but for this test.
    assert (models.query("group in ('L2', 'L2-unaugmented')").train_unknown > 0).sum() == 5
    assert "was chosen" in Path("results/papers/report.html").read_text()


def published_tokens(data):
    """Return what Van Schijndel and Linzen's models read: the leaves of the corpus's Penn trees."""
    trees = (data / "naturalstories/all-parses-aligned.txt.penn").read_text()
    trees = re.sub("``|''", "'", trees).replace("peaked", "peeked")
    sentences = []
    for tree in trees.split("(ROOT")[1:]:
        leaves = re.findall(r"\((\S+) ([^\s()]+)\)", tree)
        sentences.append([word.rsplit("/", 1)[0] for tag, word in leaves if tag != "-NONE-"])
    return sentences


def stories(data):
    folder = data / "naturalstories"
    return read_natural_stories(folder / "all_stories.tok", folder / "stories-aligned.conllx")


def gulordavas_vocabulary(data):
    return Vocabulary((data / "gulordava-vocab/vocab.txt").read_text().split())


def test_l1_reads_the_papers_tokens_in_all_but_four_sentences(shared):
    data = shared / "data"
    vocabulary = gulordavas_vocabulary(data)
    lexicon = Lexicon(vocabulary, Tokeniser(trust_vocabulary=True))
    is_same = []
    for sentence, published in zip(stories(data).sentence, published_tokens(data), strict=True):
        tokens = list(chain(*lexicon.tokens_of(sentence.split())))
        is_same.append(list(vocabulary.encode(tokens)) == list(vocabulary.encode(published)))
    assert len(is_same) == 485
    assert sum(is_same) == 481


@pytest.mark.slow
def test_gulordavas_model_has_the_published_perplexities(shared, monkeypatch):
    data = shared / "data"
    mirror = Path(MIRROR or data)
    if not (mirror / registry()["gulordava-lstm"].remotes[0].path).exists():
        pytest.skip("needs Gulordava's checkpoint in SIMREADER_MIRROR")
    monkeypatch.setenv("SIMREADER_MIRROR", str(mirror))
    # The last digit needs their spelling of those four sentences, which no reading times fit.
    known = gulordavas_vocabulary(data).index
    spelt = []
    for tokens in published_tokens(data):
        spelt.append(" ".join(token if token in known else "<unk>" for token in tokens))
    stories(data).assign(sentence=spelt).to_csv("text.csv", index=False)
    pd.DataFrame({"item": 1, "position": [2, 3], "rt": [300, 310]}).to_csv("times.csv", index=False)
    papers = load_study(PAPERS, {}).content
    changes = {"models": "L1", "text": "text.csv", "times": "times.csv"}
    experiment = papers["experiments"]["stories"] | changes
    experiment.pop("alignment", None)
    study = {
        "name": "papers",
        "models": {"L1": papers["models"]["L1"] | {"validation": None}},
        "experiments": {"stories": experiment},
    }
    run_study(study, "download", "import", "score", "effects")
    perplexities = table("stories.perplexity").query("texts == 'all'").perplexity
    assert list(perplexities) == pytest.approx([141.49, 86.99], abs=0.01)
