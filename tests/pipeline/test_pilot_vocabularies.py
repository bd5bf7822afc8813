"""The item sets suit the vocabularies of the studies that read them."""

import re
from pathlib import Path

import numpy as np
import pytest

from simreader.core.model_specs import Tokeniser
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES
from simreader.corpora.tokenise import tokenise
from simreader.corpora.vocabulary import Vocabulary
from support.helpers import ROOT, run_study
from support.item_sets import SETS, item_pairs, read_set


def vocabularies_of(study):
    """Return the vocabulary of each corpus that reads a set, by the names of both."""
    plan = run_study(ROOT / f"studies/{study}.yaml", "download", "text", "corpus")
    corpus_of_model = {str(job.folder): job.spec.corpus for job in plan.of_step("train")}
    vocabularies = {}
    for audit in plan.of_step("audit"):
        for stimuli in audit.spec.sets:
            stem = stimuli.name.removesuffix(".tsv")
            name = stem if stem in SETS else f"{stem}-2"
            if name not in SETS:
                continue
            for corpus in stimuli.corpora:
                folder = Path(corpus_of_model[corpus.model])
                vocabularies[name, corpus.name] = Vocabulary.load(folder)
    return vocabularies


@pytest.mark.slow
def test_the_pilots_models_know_every_word_of_the_critical_items(mirror):
    checked = vocabularies_of("pilot")
    assert {name for name, _ in checked} == set(SETS) - {"cognates-en-2", "homographs-en-2"}
    unknown = {}
    for (name, corpus), vocabulary in checked.items():
        text = re.sub(r"[][]", "", " ".join(read_set(name).sentence))
        if words := set(tokenise(text, Tokeniser(lowercase=True))) - set(vocabulary.words):
            unknown[name, corpus] = words
    # This word occurs in one filler only, in which nothing is measured.
    assert unknown == {("relatives-en-2", "wikipedia"): {"sand"}}


@pytest.mark.slow
def test_the_analyses_know_the_datives_and_their_cognates_match_in_frequency(mirror):
    checked = vocabularies_of("analyses")
    english = checked["cognates-poort", "english"]
    dutch = checked["cognates-poort", "balanced"]
    for language, vocabulary in (("en", english), ("nl", dutch)):
        datives = read_table(RESOURCES / f"stimuli/datives-{language}.tsv").groupby("pool").sentence
        primes, tests = (
            set(tokenise(" ".join(pool), Tokeniser(lowercase=True))) for _, pool in datives
        )
        assert primes | tests <= set(vocabulary.words)
        assert primes & tests <= {"the", "a", "to", "de", "een", "aan", "."}

    counts = np.array(english.counts["en"])
    pairs = list(item_pairs("cognates-poort"))
    words = [cognate.word for cognate, _ in pairs]
    controls = [control.word for _, control in pairs]
    assert min(np.array(dutch.counts["nl"])[dutch.encode(words)]) > 0
    assert set(words) <= set(dutch.words)
    ratios = np.log2(counts[english.encode(words)] / counts[english.encode(controls)])
    assert abs(ratios).max() < 0.8
    assert abs(ratios.mean()) < 0.1
