"""Reading times as labs keep them give what a plain table gives. All times are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wordfreq

from simreader.core.errors import SimreaderError
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study
from support.ibex_files import ELEMENT_COLUMNS, FIRST_COLUMNS, TIME_COLUMNS
from support.plain_r import r_table
from support.study_tables import table

SENTENCES = {1: "The king sold the lamp, today.", 2: "The queen found the king again."}
UP_TO_FITS = ("import", "score", "effects", "fit")
PCIBEX_COLUMNS = [*FIRST_COLUMNS, *ELEMENT_COLUMNS, "ID", "ITEM"]


@pytest.fixture
def times():
    """Return two readers' times for each word of `SENTENCES`. No two times are the same."""
    rows = []
    for reader in "ab":
        for item, sentence in SENTENCES.items():
            for position, word in enumerate(sentence.split(), 1):
                rows.append((reader, item, position, word, 200 + 10 * len(rows)))
    return pd.DataFrame(rows, columns=["reader", "item", "position", "word", "rt"])


def study_of(model, times, **keys):
    """Write `SENTENCES` to a file, and return a reading-time experiment that keeps every word."""
    pd.Series(SENTENCES, name="sentence").rename_axis("item").to_csv("text.csv")
    experiment = {
        "type": "reading_times",
        "text": "text.csv",
        "spillover": 0,
        "times": times,
        "exclude": {"edges": False, "unknown": False},
        **keys,
    }
    return adaptive_study(model, **experiment)


def gather(study, table_name="effects"):
    """Run a study as far as its effects, and return one of its tables."""
    run_study(study, "import", "score", "effects")
    return table(table_name)


# Each of these saves the times in one format, and returns the study's key `times` for that file.


def save_as_wide(times):
    wide = times.pivot(index=["reader", "item"], columns="position", values="rt")
    wide = wide.rename(columns=lambda position: f"RT.{position - 1}")
    wide.iloc[:, ::-1].to_csv("times.csv")
    return {"path": "times.csv", "wide": "RT.#"}


def save_as_rds(times):
    times.to_csv("rows.csv", index=False)
    r_table("saveRDS(read.csv('rows.csv', stringsAsFactors = TRUE), 'times.rds'); 0")
    return "times.rds"


def save_as_linger(times):
    Path("data").mkdir()
    for reader, rows in times.groupby("reader"):
        lines = [
            f"{reader} exp {row.item} - {row.position - 1} {row.word} - {row.rt}\n"
            for row in rows.itertuples()
        ]
        if reader == "a":
            lines.insert(6, "a exp 1 - ? Y 1 1500\n")  # the answer to a question
        Path(f"data/{reader}.dat").write_text("".join(lines))
    return "data/*.dat"


def save_as_eyelink(times):
    names = ["RECORDING_SESSION_LABEL", "item", "IA_ID", "IA_LABEL", "IA_DWELL_TIME"]
    times.set_axis(names, axis=1).to_csv("report.xls", sep="\t", index=False, encoding="utf-16")
    return {"path": "report.xls", "encoding": "utf-16", "columns": {"rt": "IA_DWELL_TIME"}}


def pcibex_comments(names, first_number=1):
    return [f"# {number}. {name}." for number, name in enumerate(names, first_number)]


def save_as_pcibex(times):
    lines = ["#", "# Results on Tue, 01 Oct 2024 10:00:00 GMT"]
    for (reader, item), trial in times.groupby(["reader", "item"]):
        start = f"1727776800,0cc175b9,PennController,{item + 4},0,trial,NULL"
        lines += ["#", "# Columns below this comment are as follows:"]
        lines += pcibex_comments([*PCIBEX_COLUMNS, "Comments"])
        lines.append(f"{start},PennController,1,_Trial_,Start,1,{reader},{item},NULL")
        # Only the columns that change are named again.
        lines += pcibex_comments([*TIME_COLUMNS, "Comments"], len(PCIBEX_COLUMNS) + 1)
        for position, word, rt in trial[["position", "word", "rt"]].to_numpy():
            event = f"Controller-DashedSentence,D,{position},{word.replace(',', '%2C')},1"
            lines.append(f"{start},{event},{reader},{item},{rt},false,x,Any")
    Path("results_prod.csv").write_text("\n".join(lines))
    return {"path": "results_prod.csv", "columns": {"reader": "ID"}}


@pytest.mark.parametrize(
    "save", [save_as_wide, save_as_rds, save_as_linger, save_as_eyelink, save_as_pcibex]
)
def test_times_in_any_form_are_the_same_times(tiny_model, times, save):
    effects = gather(study_of(tiny_model, save(times))).sort_values("rt")
    read_times = effects[["reader", "item", "zone", "word", "rt"]].astype({"item": int})
    assert read_times.to_numpy().tolist() == times.to_numpy().tolist()


def test_a_logged_comma_cannot_shift_pcibexs_columns(tiny_model, times):
    saved = save_as_pcibex(times.replace({"reader": {"b": "b,2"}}))
    with pytest.raises(SimreaderError, match="name 18 columns, and this row has 19"):
        gather(study_of(tiny_model, saved))


def test_the_text_can_come_from_the_times_in_any_order(tiny_model, times):
    times.sample(frac=1, random_state=0).to_csv("times.csv", index=False)
    from_text = gather(study_of(tiny_model, "times.csv"), "words")
    from_times = gather(study_of(tiny_model, "times.csv", text=None), "words")
    pd.testing.assert_frame_equal(from_times, from_text)

    times.query("position != 3").to_csv("times.csv", index=False)
    with pytest.raises(SimreaderError, match="has position 4 where 3 is due"):
        gather(study_of(tiny_model, "times.csv", text=None))


def test_each_exclusion_is_counted_once(tiny_model, times):
    one_reader = times.query("reader == 'a'")
    copies = [one_reader.assign(reader=reader, correct=1) for reader in "abcde"]
    rows = pd.concat(copies, ignore_index=True)
    rows.loc[[0, 1, 2, 3, 14], "rt"] = [50, 5000, 900, 0, 700]
    rows.loc[24:35, "correct"] = 0  # both of reader c's trials
    rows.loc[54:, "correct"] = 0  # one of reader e's
    rows.to_csv("times.csv", index=False)
    exclude = {
        "edges": False,
        "unknown": False,
        "shorter_than": 80,
        "longer_than": 2000,
        "deviations": 2.5,
        "readers": "d",
        "accuracy": 0.5,
        "wrong": True,
    }
    kept = gather(study_of(tiny_model, "times.csv", exclude=exclude))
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
    groups = [times.assign(reader=times.reader + l1, L1=l1) for l1 in ("nl", "de")]
    rows = pd.concat(groups, ignore_index=True)
    rng = np.random.default_rng(0)
    rows["IA_SKIP"] = rng.permutation(np.arange(48) % 3 == 0).astype(int)
    rows["IA_FIRST_RUN_DWELL_TIME"] = rows.rt + np.where(rows.L1 == "de", 1000, 0)
    saved = rows.rename(columns={"rt": "dur"})
    saved.loc[0, "L1"] = "NL"  # A group is the same in any case.
    saved.to_csv("times.csv", index=False)
    study = study_of(
        tiny_model,
        "times.csv",
        measures=["gaze", "total", "skip"],
        groups="L1",
        fit={"formula": "rt ~ 1"},
    )
    run_study(study)

    fit = table("fit").set_index(["measure", "l1"])
    skip_rate = rows.groupby("L1").IA_SKIP.mean()
    expected_by_measure = {
        "gaze": rows.query("IA_SKIP == 0").groupby("L1").IA_FIRST_RUN_DWELL_TIME.mean(),
        "total": rows.groupby("L1").rt.mean(),
        "skip": np.log(skip_rate / (1 - skip_rate)),
    }
    for measure, expected in expected_by_measure.items():
        np.testing.assert_allclose(fit.estimate[measure][expected.index], expected, atol=1e-4)
    assert "binomial" in fit.method["skip", "nl"]
    assert fit.method["gaze", "nl"] == "OLS"


def test_frequencies_come_from_norms_or_from_wordfreq(tiny_model, times):
    times.to_csv("times.csv", index=False)
    Path("norms.csv").write_text("Word;FREQcount\nthe;900\nThe;100\nking;100\nlamp;10\n")
    norms = {"path": "norms.csv", "columns": {"count": "FREQcount"}}
    words = gather(study_of(tiny_model, "times.csv", frequency=norms), "words")
    assert list(words.frequency[:6]) == [3, 2, 1, 3, 1, 1]
    assert "they lack 5 words" in table("dropped").why.iloc[-1]

    words = gather(study_of(tiny_model, "times.csv", frequency={"wordfreq": "en"}), "words")
    assert list(words.frequency) == [wordfreq.zipf_frequency(word, "en") for word in words.word]


def test_a_column_called_group_groups_the_readers_and_not_the_models(tiny_model, times):
    groups = [
        times.assign(group=name, rt=times.rt + delay) for name, delay in [("x", 0), ("y", 99)]
    ]
    pd.concat(groups).to_csv("times.csv", index=False)
    run_study(
        study_of(tiny_model, "times.csv", groups="group", fit={"formula": "rt ~ 1"}), *UP_TO_FITS
    )
    means = table("fit").set_index("own_group").estimate
    assert means["y"] - means["x"] == pytest.approx(99)

    times.assign(group=times.reader).to_csv("times.csv", index=False)
    study = study_of(tiny_model, "times.csv", fit={"formula": "rt ~ 1", "by": "group"})
    with pytest.raises(SimreaderError, match="Write `own_group` for yours"):
        preflight(plan_of(study), ["effects"])


def test_the_run_says_that_it_kept_readers_of_two_files_apart(tiny_model, times):
    for name, rows in times.groupby("reader"):
        rows.assign(reader=1).to_csv(f"times-{name}.csv", index=False)
    assert set(gather(study_of(tiny_model, "times-*.csv")).reader) == {"times-a-1", "times-b-1"}
    assert table("dropped").why.str.contains("different people").any()


def test_a_file_called_results_is_named_as_the_obstacle(tiny_model, times):
    times.to_csv("results", index=False)
    with pytest.raises(SimreaderError, match="Rename or move the file"):
        plan_of(study_of(tiny_model, "results"))


def test_a_table_of_readers_groups_and_excludes_them(tiny_model, times):
    pd.concat([times, times[times.reader == "a"].assign(reader="c")]).to_csv(
        "times.csv", index=False
    )
    Path("readers.csv").write_text("Participant;L1;LexTALE\nB;de;71,25\nA;nl;80\nC;nl;55\n")
    study = study_of(
        tiny_model,
        {"path": "times.csv", "readers": "readers.csv"},
        groups="L1",
        exclude={"edges": False, "unknown": False, "below": {"lextale": 60}},
    )
    readers = gather(study)[["reader", "l1", "lextale"]].drop_duplicates()
    assert sorted(readers.to_numpy().tolist()) == [["a", "nl", 80], ["b", "de", 71.25]]
