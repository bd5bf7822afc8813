"""What can be checked of the second item sets without a reader. `docs/reference/items.md` has the rest."""

import re
from pathlib import Path

import numpy as np
import pytest

from simreader.core.model_specs import Tokeniser
from simreader.core.specs import InputFile, TableSpec
from simreader.core.tables import read_table
from simreader.corpora.registry import RESOURCES, registry
from simreader.corpora.tokenise import tokenise
from simreader.corpora.vocabulary import Vocabulary
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import check_items
from support.helpers import ROOT, run_study

SETS = {
    "cognates-en-2": {"cognate": 40, "control": 40},
    "cognates-poort": {"cognate": 32, "control": 32},
    "homographs-en-2": {"homograph": 16, "control": 16},
    "illusion-en-2": {"grammatical": 24, "ungrammatical": 24},
    "illusion-nl-2": {"grammatical": 24, "ungrammatical": 24},
    "relatives-en-2": {"ambiguous": 40, "unambiguous": 40, "filler": 80},
}
# A participle could go on modifying the last noun, and so would not end the ambiguity.
ONLY_FINITE = "became began came chose drew gave grew knew ran took went wore wrote".split()
# After these, the disambiguating verb could belong to a clause that the main verb governs.
CONJUNCTIONS = {"after", "as", "before", "for", "since", "till", "until"}
ONE_OBJECT = {
    "abandoned": "verliet", "defeated": "versloeg", "followed": "volgde", "protected": "beschermde",
    "received": "ontving", "replaced": "verving", "supported": "steunde", "visited": "bezocht",
}  # fmt: skip


def cells(name):
    path = RESOURCES / registry()[name].bundled
    table = read_materials(TableSpec(InputFile("", str(path))), ["item", "condition", "sentence"])
    check_items(table, within=[], unmarked=["filler"])
    return table.cells


def pairs(name):
    """Each item's two sentences, as the words before the mark, the marked word and the rest."""
    both = cells(name).pivot(index="item", columns="condition", values="sentence")
    for sentences in both[list(SETS[name])[:2]].dropna().to_numpy():
        parts = (re.split(r"[][]", each) for each in sentences)
        yield [(before.split(), word, after.split()) for before, word, after in parts]


@pytest.mark.parametrize("name", SETS)
def test_a_set_is_whole_and_says_who_wrote_it(name):
    assert cells(name).condition.value_counts().to_dict() == SETS[name]
    assert len(list(pairs(name))) == min(SETS[name].values())
    assert cells(name).sentence.is_unique
    assert "model-written" in registry()[name].note.lower()


@pytest.mark.parametrize("name", ["cognates-en-2", "cognates-poort", "homographs-en-2"])
def test_a_pair_differs_only_in_a_word_that_is_used_once(name):
    words = []
    for (before, word, after), (same_before, control, same_after) in pairs(name):
        assert (before, after) == (same_before, same_after)
        assert len(before) >= 3
        assert abs(len(word) - len(control)) <= 1
        words += [word, control]
    assert len(set(words)) == len(words)


def test_a_reduced_relative_stays_ambiguous_up_to_a_verb_that_can_only_be_finite():
    for (reduced, verb, after), (full, *rest) in pairs("relatives-en-2"):
        assert [full[:3] + full[5:], *rest] == [reduced, verb, after]
        assert re.fullmatch("(who|that) (was|were)", " ".join(full[3:5]))
        assert re.fullmatch(r"\w+ed|brought|left|paid|sent|sold|taught", reduced[3])
        assert len(reduced) == 7
        assert not {"by", *CONJUNCTIONS} & set(reduced)
        assert verb in ONLY_FINITE
        assert len(after) >= 3  # so that the region of three words ends before the last word


def test_a_double_embedding_loses_its_middle_verb_and_has_the_same_verbs_in_dutch():
    for english, dutch in zip(pairs("illusion-en-2"), pairs("illusion-nl-2"), strict=True):
        for (whole, *rest), (short, *same_rest) in english, dutch:
            assert (short, same_rest) == (whole[:-2] + whole[-1:], rest)
            assert len(set(whole[-3:])) == 3
        assert re.fullmatch(r"The \w+( who the \w+){2}", " ".join(english[0][0][:-3]))
        assert re.fullmatch(r"De \w+( die \w+ de \w+){2}", " ".join(dutch[0][0][:-3]))
        assert [ONE_OBJECT[verb] for verb in english[0][0][-3:]] == dutch[0][0][-3:]


def vocabularies_of(study):
    """The vocabulary of each corpus and seed that reads a set, by the name of the set."""
    plan = run_study(ROOT / f"studies/{study}.yaml", "download", "text", "corpus")
    corpus_of = {job.folder: job.spec["corpus"] for job in plan.of_step("train")}
    found = {}
    for audit in plan.of_step("audit"):
        for stimuli in audit.spec["sets"]:
            for corpus in stimuli["corpora"]:
                stem = stimuli["name"].removesuffix(".tsv")
                name = next((each for each in SETS if each in (stem, f"{stem}-2")), None)
                found[name, corpus["name"]] = Vocabulary.load(Path(corpus_of[corpus["model"]]))
    return {key: vocabulary for key, vocabulary in found.items() if key[0]}


@pytest.mark.slow
def test_the_pilots_models_know_every_word_and_pairs_match_in_frequency(mirror):
    checked = vocabularies_of("pilot")
    assert {name for name, _ in checked} == set(SETS) - {"cognates-en-2", "homographs-en-2"}
    unknown = {}
    for (name, corpus), vocabulary in checked.items():
        text = re.sub(r"[][]", "", " ".join(cells(name).sentence))
        if words := set(tokenise(text, Tokeniser(True))) - set(vocabulary.words):
            unknown[name, corpus] = words
    assert not unknown

    english, dutch = checked["cognates-poort", "english"], checked["illusion-nl-2", "dutch"]
    for language, vocabulary in (("en", english), ("nl", dutch)):
        datives = read_table(RESOURCES / f"stimuli/datives-{language}.tsv").groupby("pool").sentence
        primes, tests = (set(tokenise(" ".join(pool), Tokeniser(True))) for _, pool in datives)
        assert primes | tests <= set(vocabulary.words)
        assert primes & tests <= {"the", "a", "to", "de", "een", "aan", "."}

    counts = np.array(english.counts["en"])
    words, controls = zip(*((a[1], b[1]) for a, b in pairs("cognates-poort")), strict=True)
    assert set(words) <= set(dutch.words)
    ratios = np.log2(counts[english.encode(words)] / counts[english.encode(controls)])
    assert abs(ratios).max() < 0.8
    assert abs(ratios.mean()) < 0.1
