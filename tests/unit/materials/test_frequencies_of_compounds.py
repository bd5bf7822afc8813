"""A word that joins several others gets no frequency from its parts."""

import wordfreq

from simreader.core.specs import FrequencySource
from simreader.materials.frequencies import log_frequencies


def test_a_compound_is_not_as_common_as_its_parts():
    norms = FrequencySource(wordfreq="en")
    values, lacking = log_frequencies(norms, [["water-like,", "and/or", "-water"]])
    assert values == [1, 1, wordfreq.zipf_frequency("water", "en")]
    assert lacking == ["water-like", "and/or"]


def test_turkish_capitals_do_not_change_a_words_frequency():
    words = [["İki", "Işık"], ["iki", "ışık"]]
    values, lacking = log_frequencies(FrequencySource(wordfreq="tr"), words)
    assert values[:2] == values[2:]
    assert not lacking
