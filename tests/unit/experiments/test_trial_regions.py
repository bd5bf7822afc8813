"""The words of a trial's sentence that a trial-order experiment measures."""

from simreader.experiments.trial_order.regions import find_region


def test_the_region_is_three_words_from_the_bracket():
    sentence = find_region("The men told [ ran ] home , very fast today.", 3)
    assert [sentence.words[index] for index in sentence.region] == ["ran", "home", "very"]
