"""What can be checked of the second item sets without a reader. `docs/reference/items.md` has the rest."""

import re

import pytest

from simreader.corpora.registry import registry
from support.item_sets import SETS, item_pairs, read_set

# A participle could go on modifying the last noun, and so would not end the ambiguity.
ONLY_FINITE = "became began came chose drew gave grew knew ran took went wore wrote".split()
# After these, the disambiguating verb could belong to a clause that the main verb governs.
CONJUNCTIONS = {"after", "as", "before", "for", "since", "till", "until"}
ONE_OBJECT = {
    "abandoned": "verliet", "defeated": "versloeg", "followed": "volgde", "protected": "beschermde",
    "received": "ontving", "replaced": "verving", "supported": "steunde", "visited": "bezocht",
}  # fmt: skip


@pytest.mark.parametrize("name", SETS)
def test_a_set_is_whole_and_says_who_wrote_it(name):
    assert read_set(name).condition.value_counts().to_dict() == SETS[name]
    assert len(list(item_pairs(name))) == min(SETS[name].values())
    assert read_set(name).sentence.is_unique
    assert "model-written" in registry()[name].note.lower()


@pytest.mark.parametrize("name", ["cognates-en-2", "cognates-poort", "homographs-en-2"])
def test_a_pair_differs_only_in_a_word_that_is_used_once(name):
    words = []
    for (before, word, after), (same_before, control, same_after) in item_pairs(name):
        assert (before, after) == (same_before, same_after)
        assert len(before) >= 3
        assert abs(len(word) - len(control)) <= 1
        words += [word, control]
    assert len(set(words)) == len(words)


def test_a_reduced_relative_stays_ambiguous_up_to_a_verb_that_can_only_be_finite():
    for (reduced, verb, after), (full, *rest) in item_pairs("relatives-en-2"):
        assert [full[:3] + full[5:], *rest] == [reduced, verb, after]
        assert re.fullmatch("(who|that) (was|were)", " ".join(full[3:5]))
        assert re.fullmatch(r"\w+ed|brought|left|paid|sent|sold|taught", reduced[3])
        assert len(reduced) == 7
        assert not {"by", *CONJUNCTIONS} & set(reduced)
        assert verb in ONLY_FINITE
        assert len(after) >= 3  # so that the region of three words ends before the last word


def test_a_double_embedding_loses_its_middle_verb_and_has_the_same_verbs_in_dutch():
    for english, dutch in zip(
        item_pairs("illusion-en-2"), item_pairs("illusion-nl-2"), strict=True
    ):
        for (whole, *rest), (short, *same_rest) in english, dutch:
            assert (short, same_rest) == (whole[:-2] + whole[-1:], rest)
            assert len(set(whole[-3:])) == 3
        in_english = english[0].before
        in_dutch = dutch[0].before
        assert re.fullmatch(r"The \w+( who the \w+){2}", " ".join(in_english[:-3]))
        assert re.fullmatch(r"De \w+( die \w+ de \w+){2}", " ".join(in_dutch[:-3]))
        assert [ONE_OBJECT[verb] for verb in in_english[-3:]] == in_dutch[-3:]
