"""Targets that are given as words, numbers or tags, in tables of items and of trials."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simreader.core.errors import SimreaderError
from simreader.materials.stimuli import require_conditions
from simreader.materials.targets import mark_target
from support.lab_files import read_stimuli


def items(text, **keys):
    Path("items.csv").write_text(text)
    return read_stimuli("items.csv", **keys)


@pytest.mark.parametrize(
    ("sentence", "target", "marked"),
    [
        ("He ate the butter.", "Butter.", "He ate the [butter]."),
        ("He ate the “butter”.", "4", "He ate the “[butter]”."),
        ("The king's man saw the king.", "king", "The king's man saw the [king]."),
        ("She didn’t eat ice cream.", "didn't eat", "She [didn’t eat] ice cream."),
    ],
)
def test_a_target_is_marked_without_its_punctuation(sentence, target, marked):
    assert mark_target(sentence, target) == marked


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text("abcé", min_size=1, max_size=3), min_size=1, max_size=6), st.data())
def test_a_word_and_its_number_mark_the_same_unless_the_word_comes_twice(words, data):
    index = data.draw(st.integers(0, len(words) - 1))
    sentence = ", ".join(words) + "."
    if words.count(words[index]) == 1:
        assert mark_target(sentence, words[index]) == mark_target(sentence, str(index + 1))
    else:
        with pytest.raises(ValueError, match="occurs"):
            mark_target(sentence, words[index])


def test_a_column_of_targets_can_hold_words_and_numbers():
    rows = [
        "1,a,He ate the butter.,butter",
        "2,a,He came in 1984.,1984",
        "3,a,The dog saw the cat.,4",
    ]
    text = "\n".join(["item,condition,sentence,Target", *rows])
    assert list(items(text, target="Target").cells.sentence) == [
        "He ate the [butter].",
        "He came in [1984].",
        "The dog saw [the] cat.",
    ]
    with pytest.raises(SimreaderError, match="row 4: the target 'the' occurs 2 times"):
        items(text.replace(",4", ",the"), target="Target")


def test_several_targets_must_be_listed_in_their_order():
    text = "item,condition,sentence,verb,noun\n1,a,He ate the butter.,ate,butter"
    assert items(text, target=["verb", "noun"]).cells.sentence.item() == "He [ate] the [butter]."
    with pytest.raises(SimreaderError, match="does not list them in their order"):
        items(text, target=["noun", "verb"])


@pytest.mark.parametrize("target", [2, "verb"])
def test_numbers_and_neighbours_count_what_readers_saw_at_once(target):
    rows = ["1,a,1,The old king,-", "1,a,2,had left,verb", "1,a,3,the city,-", "1,a,4,today.,-"]
    table = items(
        "\n".join(["item,condition,position,word,region", *rows]), target=target, spillover=1
    )
    assert table.cells.sentence.item() == "The old king [had left] [the city] today."


def test_a_fault_in_trials_is_refused_once_its_condition_is_needed():
    rows = ["1,1,a,Go [on].,8", "2,1,a,Go [on].,9", "1,1,b,Go [in].,8", "2,1,b,Go [up].,9"]
    table = items("\n".join(["participant,item,condition,sentence,age", *rows, "1,9,filler,Hi.,8"]))
    assert table.cells.to_numpy().tolist() == [["1", "a", "Go [on]."]]
    require_conditions(table, ["a"])
    with pytest.raises(SimreaderError, match=r"row 5: item 1 as 'b' .* was shown otherwise"):
        require_conditions(table, ["a", "b"])


def test_a_sentences_subject_is_no_reader():
    text = "item,condition,subject,verb,cloze\n1,a,He,left.,0.5\n1,b,She,left.,0.5"
    assert list(items(text, parts=["subject", "verb"], target="verb").cells.cloze) == ["0.5", "0.5"]
