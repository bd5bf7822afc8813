"""A stream behaves as the list of sentences that it stands for."""

import numpy as np
import pytest

from simreader.corpora.streams import as_sentences, select_sentences


@pytest.mark.parametrize("seed", range(10))
def test_selecting_from_a_stream_is_selecting_from_a_list(seed):
    random = np.random.default_rng(seed)
    sentences = [random.integers(1, 9, random.integers(0, 6)).tolist() for _ in range(30)]
    stream = np.array([token for sentence in sentences for token in [*sentence, 0]], dtype=np.int32)
    chosen = random.integers(0, 30, 40)
    selected = [sentence.tolist() for sentence in as_sentences(select_sentences(stream, chosen))]
    assert selected == [sentences[number] for number in chosen]
