"""Counts and lists as they stand in a sentence."""

import pytest

from simreader.core.prose import counted, listed


@pytest.mark.parametrize(
    ("values", "text"),
    [([], ""), (["a"], "a"), (["a", "b"], "a and b"), ([20.0, 2, 0.5], "20, 2 and 0.5")],
)
def test_a_list_reads_as_in_a_sentence(values, text):
    assert listed(values) == text


def test_a_noun_agrees_with_its_count():
    assert counted(1, "epoch") == "1 epoch"
    assert counted(1200, "epoch") == "1,200 epochs"
