"""Corpora whose languages share no entry of the vocabulary."""

from pathlib import Path

import numpy as np
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.corpora.vocabulary import Vocabulary
from support.contrast_studies import study_of, tiny_table
from support.helpers import run_study

ENGLISH = {"path": "demo-cognates", "language": "en"}


@pytest.mark.parametrize("subwords", [False, True])
def test_separate_entries_share_nothing_and_are_read_by_language(subwords):
    study = study_of({"entries": "separate"}, stimuli=ENGLISH, frequency=True)
    for text in study["texts"].values():
        text |= {"subwords": subwords, "vocabulary": 200}
    run_study(study)
    folder = next(Path().glob("results/models/*"))
    en, nl = (np.array(each[2:]) for each in Vocabulary.load(folder).counts.values())
    assert not (en * nl).any()
    assert (tiny_table("cognates.effects").frequency_nl == 0).all()
    assert len(tiny_table("cognates.effects")) == 12
    english, dutch = (
        api.score(api.load_model(folder, language=each), "the king sold the piano")
        for each in ("en", "nl")
    )
    assert not english.unknown.any() and not dutch.unknown.any()
    assert (english.surprisal != dutch.surprisal).all()
    with pytest.raises(SimreaderError, match="must be given the `language`"):
        api.load_model(folder)
