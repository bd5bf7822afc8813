"""`api.score` gives a data frame back with the scores of its targets, or of each of its words."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wordfreq

from simreader import api
from simreader.core import SimreaderError
from simreader.core.model_specs import MemoryLimit
from support.helpers import SHAPES, random_model

MODEL = random_model(
    SHAPES["lstm"], "the king queen sold lamp ring 1984 . ,".split(), lowercase=True
)


def bits(sentence):
    """Return each word's surprisal in a sentence that is given alone."""
    return api.score(MODEL, sentence).surprisal.to_numpy()


def score(columns, **options):
    return api.score(MODEL, pd.DataFrame(columns), **{"measures": "surprisal"} | options)


def test_a_frame_keeps_its_index_columns_and_types():
    frame = pd.DataFrame(
        {
            "Cond": pd.Categorical(["b", "a"], categories=["b", "a"], ordered=True),
            7: pd.array([1, None], "Int64"),
            "Sentence": ["The king sold the lamp.", "The queen sold the ring."],
            "Target": ["lamp", "Ring"],
        },
        index=["same", "same"],
    )
    before = frame.copy()
    scored = api.score(MODEL, frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(scored.iloc[:, :4], before)
    added = "word position unknown unknown_before surprisal entropy entropy_reduction probability rank length frequency"
    assert list(scored)[4:] == added.split()
    assert scored.surprisal.iloc[0] == pytest.approx(bits("the king sold the lamp .")[4], abs=1e-4)
    np.testing.assert_allclose(scored.probability, 2**-scored.surprisal, rtol=1e-4)
    assert list(scored.frequency) == [
        wordfreq.zipf_frequency(word, "en") for word in ("lamp", "ring")
    ]
    assert list(scored.length) == [4, 4]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"sentence": ["The king sold the [lamp]."], "target": ["yes"]}, {}),
        ({"sentence": ["The king sold the lamp."], "target": [5.0]}, {}),
        ({"Zin": ["The king sold the lamp."], "Doel": ["lamp."]}, {"sentence": "Zin", "target": "Doel"}),
        ({"a": ["The king sold"], "b": [None], "c": ["the"], "target": ["lamp."]}, {"parts": ["a", "b", "c", "target"]}),
        ({"a": ["The king sold the"], "b": ["lamp"], "c": ["."]}, {"parts": ["a", "b", "c"], "target": "b"}),
    ],
)  # fmt: skip
def test_every_way_to_give_a_target_scores_it_without_its_stop(columns, options):
    (row,) = score(columns, **options).itertuples()
    assert (row.word, row.position) == ("lamp", 5)
    assert row.surprisal == pytest.approx(bits("the king sold the lamp .")[4], abs=1e-4)


def test_beside_words_a_number_is_a_word():
    scored = score({"sentence": ["The king sold 1984", "The ring"], "target": [1984, "ring"]})
    assert list(scored.word) == ["1984", "ring"]


def test_a_context_is_read_first_and_gives_no_rows():
    columns = {"context": ["The queen sold the ring.", None], "sentence": ["The [king] sold"] * 2}
    targets = score(columns)
    words = score(columns, by_word=True)
    assert list(words.word) == ["The", "king", "sold"] * 2
    assert list(words.position) == [1, 2, 3] * 2
    assert list(words.region.fillna(0)) == [0, 1, 0] * 2
    np.testing.assert_allclose(words.surprisal[words.region == 1], targets.surprisal, atol=1e-4)
    assert targets.surprisal[1] == pytest.approx(bits("the king")[1], abs=1e-4)
    assert abs(targets.surprisal[0] - targets.surprisal[1]) > 0.01


def test_labels_in_a_column_called_context_are_read_only_on_request(caplog):
    columns = {"context": ["neutral", "high constraint"], "sentence": ["The [king]"] * 2}
    np.testing.assert_allclose(score(columns).surprisal, bits("the king")[1], atol=1e-4)
    assert "seems to hold labels such as 'neutral'" in caplog.text
    assert score(columns, context="context").unknown_before.tolist() == [1, 2]


def test_several_targets_stand_side_by_side_and_a_filler_has_none(caplog):
    scored = score({"sentence": ["The lamp", "[The king] [sold] the lamp", "The [ring]"]})
    words = bits("the king sold")
    np.testing.assert_allclose(
        scored.surprisal_1, [np.nan, words[:2].sum(), bits("the ring")[1]], atol=1e-4
    )
    np.testing.assert_allclose(scored.surprisal_2, [np.nan, words[2], np.nan], atol=1e-4)
    assert "1 of 3 sentences have no target" in caplog.text


def test_each_condition_can_have_a_column_of_its_own():
    columns = {
        "A": ["The king", "The lamp"],
        "B": ["The queen", "sold the ring"],
        "a_at": [2, 2],
        "b_at": [2, 3],
    }
    scored = score(columns, sentence=["A", "B"], target=["a_at", "b_at"])
    assert (list(scored.word_A), list(scored.word_B)) == (["king", "lamp"], ["queen", "ring"])
    assert scored.surprisal_B[1] == pytest.approx(bits("sold the ring")[2], abs=1e-4)
    assert list(score(columns, sentence=["A", "B"])["column"]) == list("AABBAABBB")


def test_a_table_can_be_scored_twice():
    once = score({"sentence": ["The [king]"]})
    twice = api.score(MODEL, once, measures="surprisal")
    pd.testing.assert_frame_equal(twice[list(once)], once)
    assert twice.surprisal_new[0] == once.surprisal[0]


def test_an_unknown_word_has_no_probability_and_a_word_without_norms_no_frequency():
    Path("norms.csv").write_text("word,zipf\nking,5.5\nlamp,4\n")
    columns = {"sentence": ["The [zorp]", "The zorp [King's] ring", "[king, lamp]"]}
    scored = score(columns, measures=None, frequency="norms.csv")
    assert (list(scored.unknown), list(scored.unknown_before)) == ([1, 1, 0], [0, 1, 0])
    assert list(scored.probability.isna()) == [True, True, False]
    assert scored["rank"].isna().all()
    np.testing.assert_allclose(scored.frequency, [np.nan, np.nan, 4.75])
    assert list(scored.length) == [4, 6, 8]


def test_a_turkish_word_that_the_norms_lack_has_no_frequency_in_capitals_either():
    Path("norms.csv").write_text("word,zipf\nışık,5\niki,6\n")
    words = ["ışık", "Işık", "İki", "Irmak", "İzmir"]
    scored = score(
        {"sentence": [f"[{word}]" for word in words]}, measures=None, frequency="norms.csv"
    )
    np.testing.assert_allclose(scored.frequency, [5, 5, 6, np.nan, np.nan])


def test_brackets_in_a_list_mark_targets_only_if_every_sentence_has_them(caplog):
    assert list(api.score(MODEL, "The [king].", measures="surprisal").word) == ["king"]
    assert list(api.score(MODEL, "The [king].", keep_brackets=True).word) == ["The", "[king]."]
    assert list(api.score(MODEL, ["The [sic]", "king"]).word) == ["The", "[sic]", "king"]
    assert "Sentence 1: the brackets are scored as text" in caplog.text


def test_a_files_name_is_never_scored_as_a_sentence():
    Path("my text.txt").write_text("The king\n")
    assert list(api.score(MODEL, "my text.txt").word) == ["The", "king"]
    assert len(api.score(MODEL, "He opened one.txt")) == 3
    with pytest.raises(FileNotFoundError):
        api.score(MODEL, "one.txt")


def test_what_cannot_be_scored_is_refused():
    with pytest.raises(SimreaderError, match="Sentence 2 is nan, which is not text"):
        api.score(MODEL, pd.Series(["The king", None]))
    with pytest.raises(SimreaderError, match="The table, row 2: `sentence` is empty"):
        score({"sentence": ["The king", None]})
    with pytest.raises(SimreaderError, match="should be a table"):
        api.score(MODEL, ["The king"], target="king")
    with pytest.raises(SimreaderError, match="`rank` is given for targets"):
        api.score(MODEL, ["The king"], measures="rank")
    with pytest.raises(SimreaderError, match="has the columns `frame` and `sentence`"):
        api.predict(MODEL, pd.DataFrame({"frame": ["dative"], "sentence": ["The king"]}))
    with pytest.raises(SimreaderError, match="less memory"):
        api.predict(replace(MODEL, memory=MemoryLimit(words=2)), "The")
    with pytest.raises(SimreaderError, match="no sentences to adapt to"):
        api.adapted(MODEL, [], rate=1)


def test_an_adapted_model_has_learnt_the_primes_without_their_brackets_and_then_stays_as_it_is():
    before = bits("the king sold")
    primed = api.adapted(MODEL, pd.DataFrame({"sentence": ["The [king] sold", "The ring"]}), rate=2)
    in_order = api.adapt(MODEL, ["the king sold", "the ring", "the king sold"], rate=2)
    after = api.score(primed, ["the king sold"] * 2).surprisal
    np.testing.assert_allclose(after, np.tile(in_order.surprisal[-3:], 2), atol=1e-4)
    assert after[:3].sum() < before.sum()
    np.testing.assert_array_equal(bits("the king sold"), before)


def test_a_model_that_adapts_as_it_reads_learns_from_fillers_too():
    sentences = ["the king sold", "the [king] sold"]
    scored = api.adapt(MODEL, pd.DataFrame({"sentence": sentences}), rate=2)
    expected = api.adapt(MODEL, ["the king sold"] * 2, rate=2).surprisal[4]
    assert scored.surprisal[1] == pytest.approx(expected, abs=1e-4)
    assert "rank" not in scored
