"""Contrasts with several regions, the user's own columns, people's times and word frequency."""

import math
from pathlib import Path

import pandas as pd
import pytest

from simreader import api
from simreader.corpora.vocabulary import Vocabulary
from simreader.demo import items as toy_items
from support.contrast_studies import study_of, tiny_table
from support.helpers import ITEMS, adaptive_study, run_study
from support.study_tables import figure_table, table


def test_an_interaction_in_two_regions_after_a_context(tiny_model):
    cells = {
        "a": ("king", "lamp"),
        "b": ("king", "rope"),
        "c": ("queen", "lamp"),
        "d": ("queen", "desk"),
    }
    rows = [
        (
            item,
            condition,
            f"The [{person} {verb}] the [{thing}].",
            "The baker sold the pen. He left." * (item == 2),
        )
        for item, verb in enumerate(["sold", "found", "bought"], 1)
        for condition, (person, thing) in cells.items()
    ]
    pd.DataFrame(rows, columns=["item", "condition", "sentence", "context"]).to_excel(
        "items.xlsx", index=False
    )
    run_study(
        adaptive_study(
            tiny_model,
            type="contrast",
            stimuli="items.xlsx",
            effect="(a - b) - (c - d)",
            regions=["verb", "object"],
            unknown="keep",
        )
    )
    context = "the baker sold the pen . <eos> he left . <eos>"
    sentences = [f"{context} the {person} found the {thing}" for person, thing in cells.values()]
    a, b, c, d = (
        api.score(api.load_model(tiny_model), sentences, pretokenized=True)
        .groupby("sentence")
        .surprisal.last()
    )
    assert table("effects").set_index(["item", "region"]).effect["2", "object"] == pytest.approx(
        (a - b) - (c - d), abs=1e-4
    )
    assert list(table("surprisals").words[:2]) == ["king sold", "lamp"]
    assert list(table("fit").region) == ["verb", "object"]


def test_peoples_times_stand_only_above_their_region(tiny_model):
    rows = pd.DataFrame(toy_items.generate_rows("demo-illusion-en"))
    rows.assign(sentence=rows.sentence.str.replace(r"^(\w+)", r"[\1]", regex=True)).to_csv(
        "two.csv", index=False
    )
    people = {"path": "demo-people-en", "region": "late"}
    contrast = {
        "stimuli": "two.csv",
        "effect": "ungrammatical - grammatical",
        "regions": ["early", "late"],
    }
    run_study(adaptive_study(tiny_model, type="contrast", people=people, **contrast))
    assert list(figure_table("people").dropna(subset="people").region) == ["late"]


def test_a_users_column_is_never_replaced(tiny_model):
    lines = ITEMS.splitlines()
    own = [f"{line}\t{line[0]}0\t{n}" for n, line in enumerate(lines[1:])]
    Path("items.tsv").write_text("\n".join([f"{lines[0]}\tsize\tcloze", *own]))
    run_study(
        adaptive_study(
            tiny_model,
            type="contrast",
            stimuli="items.tsv",
            effect="control - cognate",
            unknown="keep",
        )
    )
    effects = table("effects")
    assert (list(effects.own_size), set(effects["size"])) == ([10, 20, 30], {8})
    assert list(effects.cloze_control) == [1, 3, 5]
    assert "own_size" in "".join(table("dropped").why)


def test_frequency_is_the_same_difference_in_log_counts():
    Path("items.tsv").write_text(ITEMS)
    run_study(study_of(stimuli="items.tsv", frequency=True))
    words = Vocabulary.load(next(Path().glob("results/models/*")))
    (en, nl), (piano, chair) = words.counts.values(), words.encode(["piano", "chair"])
    first = tiny_table("cognates.effects").iloc[0]
    assert first.frequency_nl == pytest.approx(-math.log2(1 + words.counts["nl"][piano]))
    assert first.frequency == pytest.approx(
        math.log2((1 + en[chair] + nl[chair]) / (1 + en[piano] + nl[piano]))
    )
    assert first.frequency < -0.3
    assert list(tiny_table("cognates.fit-frequency").term) == ["(Intercept)", "frequency_mean"]
    assert (
        "frequency_en_mean + frequency_nl_mean" in tiny_table("cognates.fit-frequencies").formula[0]
    )
