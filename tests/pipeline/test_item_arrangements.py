"""A contrast's items as labs keep them give what a plain table with brackets gives."""

from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study
from support.lab_files import generate_trials, save_as_ibex, save_as_linger
from support.study_tables import table

WITH_BRACKETS = """item,condition,sentence
1-x,short,The king [sold] [the] [lamp] today.
1-x,long,The old king [sold] [the] [lamp] today.
1-y,short,The queen [found] [the] [ring.]
1-y,long,The old queen [found] [the] [ring.]
"""
ONE_ROW = """Item;Kind;Short;Long;at short;at long
1;x;The king sold the lamp today.;The old king sold the lamp today.;3;4
1;y;The queen found the ring.;The old queen found the ring.;3;4
"""
ONE_ROW_KEYS = {
    "item": ["item", "kind"],
    "conditions": ["short", "long"],
    "target": {"short": "at short", "long": "at long"},
    "spillover": 2,
}
PARTS = """item,condition,start,verb,end,stop
1-x,short,The king,sold,the lamp today,.
1-x,long,The old king,sold,the lamp today,.
1-y,short,The queen,found,the ring,.
1-y,long,The old queen,found,the ring,.
"""
PARTS_KEYS = {"parts": ["start", "verb", "end", "stop"], "target": "verb", "spillover": 2}


def study_of(model, content, keys):
    """Write a file of items, and return a contrast that reads it with these keys."""
    Path("items.csv").write_text(content)
    stimuli = {"path": "items.csv", **keys}
    return adaptive_study(
        model, type="contrast", stimuli=stimuli, effect="long - short", unknown="keep"
    )


def effects_of(model, content, keys):
    run_study(study_of(model, content, keys), "import", "score", "effects")
    return table("effects")


@pytest.mark.parametrize(
    ("content", "keys"), [(ONE_ROW, ONE_ROW_KEYS), (PARTS, PARTS_KEYS)], ids=["one row", "parts"]
)
def test_items_in_any_arrangement_equal_those_with_brackets(tiny_model, content, keys):
    plain = effects_of(tiny_model, WITH_BRACKETS, {})
    arranged = effects_of(tiny_model, content, keys)
    pd.testing.assert_frame_equal(arranged[["item", "effect"]], plain[["item", "effect"]])
    assert list(arranged.region[1:3]) == ["spillover1", "spillover2"]
    if content == ONE_ROW:
        assert set(arranged.kind) == {"x", "y"}
        assert set(table("surprisals").kind) == {"x", "y"}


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
    study = study_of(tiny_model, content, ONE_ROW_KEYS | keys)
    with pytest.raises(SimreaderError, match=message):
        preflight(plan_of(study), ["effects"])


def test_items_can_be_in_several_files(tiny_model):
    plain = effects_of(tiny_model, WITH_BRACKETS, {})
    header, *rows = WITH_BRACKETS.splitlines()
    for name, part in [("a", rows[:2]), ("b", rows[2:])]:
        Path(f"part_{name}.csv").write_text("\n".join([header, *part]))
    joined = effects_of(tiny_model, "", {"path": "part_*.csv"})
    pd.testing.assert_frame_equal(joined[["item", "effect"]], plain[["item", "effect"]])


def test_models_read_the_same_items_from_trials_as_from_a_file_of_items(tiny_model):
    trials = generate_trials()
    effects = []
    for save in (save_as_linger, save_as_ibex):
        study = study_of(tiny_model, "", save(trials).stimuli)
        study["experiments"]["it"]["effect"] = "reduced_long - full_long"
        run_study(study, "import", "score", "effects", "audit")
        effects.append(table("effects").set_index("item").effect.sort_index())
    assert len(effects[0]) == 8
    pd.testing.assert_series_equal(*effects, atol=1e-4)
