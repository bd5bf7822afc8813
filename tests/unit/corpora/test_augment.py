"""Augmentation swaps words only for others of their class and frequency."""

import numpy as np
import pytest

from simreader.core.errors import SimreaderError
from simreader.corpora.augment import augment
from simreader.corpora.streams import as_sentences


@pytest.mark.parametrize("seed", range(5))
def test_swaps_keep_class_and_frequency_band(seed):
    # Words 2 and 3 frame two classes: common 10-19 and rare 100-299 in the first place, 30-39 in the second.
    chance = np.random.default_rng(seed)
    first = chance.permutation([*range(10, 20)] * 80 + [*range(100, 300)])
    frames = [[2, word, 3, chance.integers(30, 40), 4, 0] for word in first]
    stream = np.array(frames, dtype=np.int32).ravel()
    added = augment(stream, 0.65, seed)
    assert np.count_nonzero(added) == 0.65 * 5000
    np.testing.assert_array_equal(added, augment(stream, 0.65, seed))
    copies = np.array(as_sentences(added))
    assert (copies[:, [0, 2, 4]] == [2, 3, 4]).all()
    assert set(copies[:, 3]) <= set(range(30, 40))
    assert set(copies[:, 1]) <= set(first)
    rare = copies[copies[:, 1] >= 100]
    originals = {tuple(frame[:-1]) for frame in frames}
    assert len(rare) > 10
    assert np.mean([tuple(copy) in originals for copy in rare]) < 0.25


def test_a_text_with_nothing_to_swap_is_an_error():
    with pytest.raises(SimreaderError, match="too few words that can be swapped"):
        augment(np.array([2, 3, 0, 4, 5, 0], dtype=np.int32), 1, 1)
