"""Texts are split into their three parts, and mixed into corpora as a study says."""

import random
from pathlib import Path

import numpy as np
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.files import read_json
from simreader.corpora.streams import as_sentences, load_streams
from simreader.corpora.vocabulary import Vocabulary
from support.helpers import run_study, tiny_study


def prepare(corpus, **settings):
    """Return a corpus's folder. English sentences have 5 tokens, Dutch 3, and both have `film`."""
    Path("en").write_text("".join(f"the film e{n} e{n % 7} .\n" for n in [*range(1000), 0, 1]))
    Path("nl").write_text("".join(f"de film n{n}\n" for n in range(1500)))
    study = {
        "name": "mixing",
        "texts": {name: {"language": name, "sources": name, **settings} for name in ("en", "nl")},
        "corpora": {"mine": corpus},
        "models": {"grid": {"corpus": "mine", "architecture": "srn", "size": 8, "seed": 1}},
    }
    return Path(run_study(study, "text", "corpus").of_step("corpus")[0].folder)


def decoded(folder):
    words = Vocabulary.load(folder).words
    return {
        name: [" ".join(words[token] for token in sentence) for sentence in as_sentences(stream)]
        for name, stream in load_streams(folder).items()
    }


def languages(sentences):
    return "".join("e" if sentence.startswith("the") else "n" for sentence in sentences)


def test_a_text_is_split_after_its_duplicates_are_removed():
    prepare({"mix": {"en": 1}})
    splits = decoded(next(Path().glob("results/texts/en-*")))
    assert [len(splits[name]) for name in ("train", "valid", "test")] == [800, 100, 100]
    assert len({sentence for split in splits.values() for sentence in split}) == 1000


@pytest.mark.parametrize("articles", [3, 200])
def test_an_article_is_never_split(articles):
    sizes = random.Random(0).choices(range(1, 30), k=articles)
    Path("wiki").write_text(
        "".join(
            f"<doc id>\nTitle\n{' '.join(f'A{a} s{s}s.' for s in range(size))}\n</doc>\n"
            for a, size in enumerate(sizes)
        )
    )
    prepare({"mix": {"en": 1}}, sources="wiki")
    splits = decoded(next(Path().glob("results/texts/en-*")))
    names = [{sentence.split()[0] for sentence in split} for split in splits.values()]
    assert all(names)
    assert sum(map(len, names)) == articles
    if articles > 3:
        assert len(splits["train"]) / sum(sizes) == pytest.approx(0.8, abs=0.01)


def test_the_vocabulary_is_the_union_of_the_training_parts_commonest_words():
    vocabulary = Vocabulary.load(
        prepare({"mix": {"en": 1, "nl": 1}}, vocabulary=2, extra_words=["Zebra's"], lowercase=True)
    )
    assert vocabulary.words == ["<eos>", "<unk>", "'s", ".", "de", "film", "zebra"]
    assert [counts[vocabulary.index["film"]] for counts in vocabulary.counts.values()] == [400, 400]


def test_held_out_words_are_unknown():
    held_out = decoded(prepare({"mix": {"nl": 1}}))["valid.nl"]
    assert all(sentence.endswith("<unk>") for sentence in held_out)


def test_a_union_can_pass_65536_entries():
    Path("big").write_text("".join(f"a{n} b{n} c{n} d{n} e{n}\n" for n in range(18000)))
    folder = prepare({"mix": {"en": 1}}, sources="big", vocabulary=80000, min_count=1)
    assert len(Vocabulary.load(folder)) == 72002
    assert set(decoded(folder)["train.0"]) < set(Path("big").read_text().splitlines())


def test_a_shuffled_mixture_is_as_large_as_its_smallest_text():
    streams = decoded(prepare({"mix": {"nl": 0.5, "en": 0.5}}))
    order = languages(streams["train.0"])
    assert (order.count("n"), order.count("e")) == (400, 400)
    assert 150 < order.count("ne") < 250
    assert (len(streams["valid.en"]), len(streams["test.nl"])) == (100, 150)


def test_in_turn_and_joined():
    mix = {"mix": {"en": 1, "nl": 3}, "order": ["nl", "en"]}
    in_turn = decoded(prepare(mix))
    joined = decoded(prepare(mix | {"batches": "joined"}))
    assert (languages(in_turn["train.0"]), languages(in_turn["train.1"])) == ("n" * 600, "e" * 200)
    assert joined["train.0"] == in_turn["train.0"] + in_turn["train.1"]
    assert "train.1" not in joined
    assert sorted(languages(in_turn["valid"])) == ["e"] * 25 + ["n"] * 75
    quarter = decoded(prepare({"mix": {"en": 1}, "fraction": 0.25}))["train.0"]
    assert quarter == in_turn["train.1"]


def test_shares_can_count_tokens():
    record = read_json(prepare({"mix": {"nl": 1, "en": 1}, "shares": "tokens"}) / "corpus.json")
    assert record["languages"] == {
        "en": {"sentences": 360, "tokens": 1800},
        "nl": {"sentences": 600, "tokens": 1800},
    }


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ({}, {"sentences": 1001}, "has 1000 distinct sentences, and the study asks for 1001"),
        ({}, {"max_sentence_tokens": 4}, "would lose over a fifth"),
        ({}, {"sentences": 2}, "too few to split"),
        ({"fraction": 2}, {}, "needs 1600 sentences"),
    ],
)
def test_too_little_text_is_an_error(corpus, settings, message):
    with pytest.raises(SimreaderError, match=message):
        prepare({"mix": {"en": 1}} | corpus, **settings)


def test_augmentation_touches_the_training_part_only():
    study = tiny_study(experiments={})
    study["corpora"] = {"both": {"mix": {"en": 1}}, "more": {"mix": {"en": 1}, "augment": 0.5}}
    folders = [Path(job.folder) for job in run_study(study, "text", "corpus").of_step("corpus")]
    plain, more = map(load_streams, folders)
    growth = np.count_nonzero(more["train.0"]) / np.count_nonzero(plain["train.0"])
    assert growth == pytest.approx(1.5, abs=0.01)
    for name in ("valid", "valid.en", "test.en"):
        np.testing.assert_array_equal(plain[name], more[name])
    assert Vocabulary.load(folders[0]).words == Vocabulary.load(folders[1]).words
