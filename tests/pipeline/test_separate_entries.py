"""With `entries: separate`, a corpus's languages share no entry of the vocabulary."""

from pathlib import Path

import numpy as np
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.corpora.vocabulary import Vocabulary
from support.contrast_studies import study_of, tiny_table
from support.helpers import run_study

ENGLISH_ITEMS = {"path": "demo-cognates", "language": "en"}
SENTENCE = "the king sold the piano"


@pytest.mark.parametrize("subwords", [False, True])
def test_separate_entries_share_nothing_and_are_read_by_language(subwords):
    study = study_of({"entries": "separate"}, stimuli=ENGLISH_ITEMS, frequency=True)
    for text in study["texts"].values():
        text |= {"subwords": subwords, "vocabulary": 200}
    run_study(study)
    folder = next(Path().glob("results/models/*"))

    counts = Vocabulary.load(folder).counts
    is_in_both = (np.array(counts["en"]) > 0) & (np.array(counts["nl"]) > 0)
    assert not is_in_both[2:].any()  # The first two entries are <eos> and <unk>.
    effects = tiny_table("cognates.effects")
    assert (effects.frequency_nl == 0).all()
    assert len(effects) == 12

    as_english = api.score(api.load_model(folder, language="en"), SENTENCE)
    as_dutch = api.score(api.load_model(folder, language="nl"), SENTENCE)
    assert not as_english.unknown.any()
    assert not as_dutch.unknown.any()
    assert (as_english.surprisal != as_dutch.surprisal).all()
    with pytest.raises(SimreaderError, match="must be given the `language`"):
        api.load_model(folder)
