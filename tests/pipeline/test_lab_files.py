"""Items and times as labs keep them give what a plain table gives. All times are simulated."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wordfreq

from simreader.core.errors import SimreaderError
from simreader.core.specs import FrequencySource
from simreader.core.tables import read_table
from simreader.materials.frequencies import log_frequencies
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study
from support.plain_r import r_table

SENTENCES = {1: "The king sold the lamp, today.", 2: "The queen found the king again."}
ITEMS = """item,condition,sentence
1-x,short,The king [sold] [the] [lamp] today.
1-x,long,The old king [sold] [the] [lamp] today.
1-y,short,The queen [found] [the] [ring.]
1-y,long,The old queen [found] [the] [ring.]
"""
ONE_ROW = """Item;Kind;Short;Long;at short;at long
1;x;The king sold the lamp today.;The old king sold the lamp today.;3;4
1;y;The queen found the ring.;The old queen found the ring.;3;4
"""
PARTS = """item,condition,start,verb,end,stop
1-x,short,The king,sold,the lamp today,.
1-x,long,The old king,sold,the lamp today,.
1-y,short,The queen,found,the ring,.
1-y,long,The old queen,found,the ring,.
"""
BY_NUMBER = {
    "item": ["item", "kind"],
    "conditions": ["short", "long"],
    "target": {"short": "at short", "long": "at long"},
    "spillover": 2,
}


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def gathered(model, name="effects", **experiment):
    run_study(adaptive_study(model, **experiment), "import", "score", "effects")
    return table(name)


def contrast(content=ITEMS, **keys):
    Path("items.csv").write_text(content)
    stimuli = {"path": "items.csv", **keys}
    return {"type": "contrast", "stimuli": stimuli, "effect": "long - short", "unknown": "keep"}


def reading(times, **keys):
    pd.Series(SENTENCES, name="sentence").rename_axis("item").to_csv("text.csv")
    plain = {"type": "reading_times", "text": "text.csv", "spillover": 0}
    return plain | {"times": times, "exclude": {"edges": False, "unknown": False}} | keys


@pytest.fixture
def times():
    words = [
        (item, *each) for item, text in SENTENCES.items() for each in enumerate(text.split(), 1)
    ]
    rows = [(reader, *word) for reader, word in product("ab", words)]
    rows = pd.DataFrame(rows, columns=["reader", "item", "position", "word"])
    return rows.assign(rt=200 + 10 * rows.index)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (ONE_ROW, BY_NUMBER),
        (PARTS, {"parts": ["start", "verb", "end", "stop"], "target": "verb", "spillover": 2}),
    ],
    ids=["one row", "parts"],
)
def test_items_in_any_arrangement_equal_those_with_brackets(tiny_model, content, keys):
    plain = gathered(tiny_model, **contrast())
    arranged = gathered(tiny_model, **contrast(content, **keys))
    pd.testing.assert_frame_equal(arranged[["item", "effect"]], plain[["item", "effect"]])
    assert list(arranged.region[1:3]) == ["spillover1", "spillover2"]
    if content == ONE_ROW:
        assert all(set(table(n).kind) == {"x", "y"} for n in ("effects", "surprisals"))


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (
            ONE_ROW.replace("ring.;3", "ring.;0"),
            {},
            "row 3: `at_short` is '0', and the words count from 1",
        ),
        (
            ONE_ROW,
            {"spillover": 3},
            "row 3: `spillover` takes 3 words after the target, and there are 2",
        ),
        (ONE_ROW, {"item": "item"}, "row 3"),
        (ONE_ROW, {"target": {"short": "at short"}}, "no column for the condition 'long'"),
        (ONE_ROW, {"where": {"kind": "z"}}, "`kind` is never 'z'"),
    ],
)
def test_faulty_items_are_named_by_their_row_in_the_file(tiny_model, content, keys, message):
    with pytest.raises(SimreaderError, match=message):
        preflight(
            plan_of(adaptive_study(tiny_model, **contrast(content, **BY_NUMBER | keys))),
            ["effects"],
        )


def as_wide(rows):
    wide = rows.pivot(index=["reader", "item"], columns="position", values="rt")
    wide.rename(columns=lambda n: f"RT.{n - 1}").iloc[:, ::-1].to_csv("times.csv")
    return {"path": "times.csv", "wide": "RT.#"}


def as_rds(rows):
    rows.to_csv("rows.csv", index=False)
    r_table("saveRDS(read.csv('rows.csv', stringsAsFactors = TRUE), 'times.rds'); 0")
    return "times.rds"


def as_linger(rows):
    lines = [f"{r} exp {item} - {n - 1} {word} - {rt}" for r, item, n, word, rt in rows.to_numpy()]
    lines.insert(6, "a exp 1 - ? Y 1 1500")
    Path("data").mkdir()
    for reader in "ab":
        Path(f"data/{reader}.dat").write_text("".join(f"{x}\n" for x in lines if x[0] == reader))
    return "data/*.dat"


def as_eyelink(rows):
    names = ["RECORDING_SESSION_LABEL", "item", "IA_ID", "IA_LABEL", "IA_DWELL_TIME"]
    rows.set_axis(names, axis=1).to_csv("report.xls", sep="\t", index=False, encoding="utf-16")
    return {"path": "report.xls", "encoding": "utf-16", "columns": {"rt": "IA_DWELL_TIME"}}


def as_pcibex(rows):
    def named(*more):
        start = [
            "Results reception time",
            "MD5 hash of participant's IP address",
            "Controller name",
        ]
        start += ["Order number of item", "Inner element number", "Label", "Latin Square Group"]
        start += [
            "PennElementType",
            "PennElementName",
            "Parameter",
            "Value",
            "EventTime",
            "ID",
            "ITEM",
        ]
        columns = (f"# {n}. {name}." for n, name in enumerate([*start, *more, "Comments"], 1))
        return ["#", "# Columns below this comment are as follows:", *columns]

    lines = ["#", "# Results on Tue, 01 Oct 2024 10:00:00 GMT"]
    for (reader, item), own in rows.groupby(["reader", "item"]):
        start = f"1727776800,0cc175b9,PennController,{item + 4},0,trial,NULL"
        lines += [*named(), f"{start},PennController,1,_Trial_,Start,1,{reader},{item},NULL"]
        # Only the columns that change are named again.
        lines += named("Reading time", "Newline?", "Sentence (or sentence MD5)")[-4:]
        lines += [
            f"{start},Controller-DashedSentence,D,{n},{word.replace(',', '%2C')},1,{reader},{item},{rt},false,x,Any"
            for n, word, rt in own[["position", "word", "rt"]].to_numpy()
        ]
    Path("results_prod.csv").write_text("\n".join(lines))
    return {"path": "results_prod.csv", "columns": {"reader": "ID"}}


@pytest.mark.parametrize("saved", [as_wide, as_rds, as_linger, as_eyelink, as_pcibex])
def test_times_in_any_form_are_the_same_times(tiny_model, times, saved):
    found = gathered(tiny_model, **reading(saved(times))).sort_values("rt")
    columns = ["reader", "item", "zone", "word", "rt"]
    assert found[columns].astype({"item": int}).to_numpy().tolist() == times.to_numpy().tolist()


def test_a_logged_comma_cannot_shift_pcibexs_columns(tiny_model, times):
    saved = as_pcibex(times.replace({"reader": {"b": "b,2"}}))
    with pytest.raises(SimreaderError, match="name 18 columns, and this row has 19"):
        gathered(tiny_model, **reading(saved))


def test_the_text_can_come_from_the_times_in_any_order(tiny_model, times):
    times.sample(frac=1, random_state=0).to_csv("times.csv", index=False)
    given = gathered(tiny_model, "words", **reading("times.csv"))
    pd.testing.assert_frame_equal(
        gathered(tiny_model, "words", **reading("times.csv", text=None)), given
    )
    times.query("position != 3").to_csv("times.csv", index=False)
    with pytest.raises(SimreaderError, match="has position 4 where 3 is due"):
        gathered(tiny_model, **reading("times.csv", text=None))


def test_each_exclusion_is_counted_once(tiny_model, times):
    rows = pd.concat(
        [times.query("reader == 'a'").assign(reader=r, correct=1) for r in "abcde"],
        ignore_index=True,
    )
    rows.loc[[0, 1, 2, 3, 14], "rt"] = [50, 5000, 900, 0, 700]
    rows.loc[24:35, "correct"] = rows.loc[54:, "correct"] = 0
    rows.to_csv("times.csv", index=False)
    exclude = {"edges": False, "unknown": False, "shorter_than": 80, "longer_than": 2000}
    exclude |= {"deviations": 2.5, "readers": "d", "accuracy": 0.5, "wrong": True}
    kept = gathered(tiny_model, **reading("times.csv", exclude=exclude))
    assert sorted(kept.rt) == sorted(rows.rt[[*range(4, 14), *range(15, 24), *range(48, 54)]])
    counts = table("dropped").set_index("why").what.str.removesuffix(" of 60 times").astype(int)
    assert counts.to_dict() == {
        "the reader is named in `exclude`": 12,
        "the reader has under 50% right": 12,
        "a wrong answer": 6,
        "a time of 0": 1,
        "too short": 1,
        "too long": 1,
        "over 2.5 SD from the reader's mean": 2,
    }


def test_measures_and_groups_are_fitted_apart(tiny_model, times):
    chance = np.random.default_rng(0)
    rows = pd.concat(
        [times.assign(reader=times.reader + l1, L1=l1) for l1 in ("nl", "de")], ignore_index=True
    )
    rows["IA_SKIP"] = chance.permutation(np.arange(48) % 3 == 0).astype(int)
    rows["IA_FIRST_RUN_DWELL_TIME"] = rows.rt + 1000 * (rows.L1 == "de")
    rows.rename(columns={"rt": "dur"}).replace({"L1": {"nl": "NL"}}).iloc[:1].to_csv(
        "times.csv", index=False
    )
    rows[1:].to_csv("times.csv", index=False, header=False, mode="a")
    keys = {"measures": ["gaze", "total", "skip"], "groups": "L1", "fit": {"formula": "rt ~ 1"}}
    run_study(adaptive_study(tiny_model, **reading("times.csv", **keys)))
    fit = table("fit").set_index(["measure", "l1"])
    gaze = rows.query("IA_SKIP == 0").groupby("L1").IA_FIRST_RUN_DWELL_TIME.mean()
    share = rows.groupby("L1").IA_SKIP.mean()
    for name, expected in {
        "gaze": gaze,
        "total": rows.groupby("L1").rt.mean(),
        "skip": np.log(share / (1 - share)),
    }.items():
        np.testing.assert_allclose(fit.estimate[name][expected.index], expected, atol=1e-4)
    assert "binomial" in fit.method["skip", "nl"] and fit.method["gaze", "nl"] == "OLS"


def test_frequencies_come_from_norms_or_from_wordfreq(tiny_model, times):
    times.to_csv("times.csv", index=False)
    Path("norms.csv").write_text("Word;FREQcount\nthe;900\nThe;100\nking;100\nlamp;10\n")
    norms = {"path": "norms.csv", "columns": {"count": "FREQcount"}}
    words = gathered(tiny_model, "words", **reading("times.csv", frequency=norms))
    assert list(words.frequency[:6]) == [3, 2, 1, 3, 1, 1]
    assert "they lack 5 words" in table("dropped").why.iloc[-1]
    words = gathered(tiny_model, "words", **reading("times.csv", frequency={"wordfreq": "en"}))
    assert list(words.frequency) == [wordfreq.zipf_frequency(word, "en") for word in words.word]


def test_a_compound_is_not_as_common_as_its_parts():
    norms = FrequencySource(wordfreq="en")
    values, lacking = log_frequencies(norms, [["water-like,", "and/or", "-water"]])
    assert values == [1, 1, wordfreq.zipf_frequency("water", "en")]
    assert lacking == ["water-like", "and/or"]


@pytest.mark.parametrize("per", ["word", "region"])
def test_peoples_times_are_found_for_every_region(tiny_model, per):
    items = contrast("item,condition,sentence\n" + "".join(
        f"{n},short,The king [sold the] [lamp] {n}\n{n},long,The old king [sold the] [lamp] {n}\n" for n in range(4)
    )) | {"regions": ["verb", "noun"]}  # fmt: skip
    rows = []
    for reader, item, (condition, words) in product(
        "abc", range(4), {"short": "..vvn.", "long": "...vvn."}.items()
    ):
        for position, mark in enumerate(words, 1):
            rt = {".": 999, "v": 100, "n": 300}[mark] * (
                1.5 if (condition, mark) == ("long", "v") else 1
            )
            rows.append(
                (
                    reader,
                    item,
                    condition,
                    position,
                    {"v": "Verb", "n": "Noun"}.get(mark, "other"),
                    rt,
                )
            )
    rows = pd.DataFrame(rows, columns=["reader", "item", "condition", "position", "region", "rt"])
    if per == "region":
        rows = rows.groupby(["reader", "item", "condition", "region"], as_index=False).rt.sum()
    rows.to_csv("people.csv", index=False)
    found = gathered(
        tiny_model, "people.effects", **items, people={"path": "people.csv", "per": per}
    )
    means = found.groupby(["region", "condition"]).rt.mean()
    assert list(means) == [300, 300, 300, 200] and len(found) == 48
