from pathlib import Path

import numpy as np
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora.augment import augment
from simreader.corpora.formats.readers import read_passages
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from support.helpers import run_study, tiny_study


def passages(shared, path, format):
    return list(read_passages(InputFile("", str(next(shared.glob(f"data/{path}"))), format)))


def test_onestopenglish_keeps_an_articles_rewrites_together(shared):
    articles = passages(shared, "onestopenglish/*.zip", "onestop")
    assert len(articles) == 189
    assert not [s for each in articles for s in each.sentences if s.startswith("Intermediate")]


def test_dream_loses_its_speaker_labels(shared):
    sentences = [s for each in passages(shared, "dream/dev.json", "dream") for s in each.sentences]
    assert sentences[0] == "How long have you been teaching in this middle school?"
    assert not [s for s in sentences if s.startswith(("M:", "W:", "F:"))]


def test_clear(shared):
    excerpts = passages(shared, "clear/*.xlsx", "clear")
    assert len(excerpts) == 4724
    assert excerpts[0].sentences[0].startswith("When the young people returned")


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
    assert np.mean([tuple(each) in originals for each in rare]) < 0.25


def test_a_text_with_nothing_to_swap_is_an_error():
    with pytest.raises(SimreaderError, match="too few words that can be swapped"):
        augment(np.array([2, 3, 0, 4, 5, 0], dtype=np.int32), 1, 1)


def test_augmentation_touches_the_training_part_only():
    study = tiny_study(experiments={})
    study["corpora"] = {"both": {"mix": {"en": 1}}, "more": {"mix": {"en": 1}, "augment": 0.5}}
    folders = [Path(job.folder) for job in run_study(study, "text", "corpus").of_step("corpus")]
    plain, more = map(load_streams, folders)
    assert np.count_nonzero(more["train.0"]) / np.count_nonzero(plain["train.0"]) == pytest.approx(
        1.5, abs=0.01
    )
    for name in ("valid", "valid.en", "test.en"):
        np.testing.assert_array_equal(plain[name], more[name])
    assert Vocabulary.load(folders[0]).words == Vocabulary.load(folders[1]).words
