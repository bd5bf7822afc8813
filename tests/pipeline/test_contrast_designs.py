"""A contrast can have several regions, a context, the user's own columns and word frequency."""

import math
from pathlib import Path

import pandas as pd
import pytest

from simreader import api
from simreader.corpora.vocabulary import Vocabulary
from support.contrast_studies import study_of, tiny_table
from support.helpers import ITEMS, adaptive_study, run_study
from support.study_tables import table


def test_an_interaction_in_two_regions_after_a_context(tiny_model):
    nouns_by_condition = {
        "a": ("king", "lamp"),
        "b": ("king", "rope"),
        "c": ("queen", "lamp"),
        "d": ("queen", "desk"),
    }
    rows = []
    for item, verb in enumerate(["sold", "found", "bought"], 1):
        context = "The baker sold the pen. He left." if item == 2 else ""
        for condition, (person, thing) in nouns_by_condition.items():
            rows.append((item, condition, f"The [{person} {verb}] the [{thing}].", context))
    items = pd.DataFrame(rows, columns=["item", "condition", "sentence", "context"])
    items.to_excel("items.xlsx", index=False)
    study = adaptive_study(
        tiny_model,
        type="contrast",
        stimuli="items.xlsx",
        effect="(a - b) - (c - d)",
        regions=["verb", "object"],
        unknown="keep",
    )
    run_study(study)

    context = "the baker sold the pen . <eos> he left . <eos>"
    sentences = [
        f"{context} the {person} found the {thing}" for person, thing in nouns_by_condition.values()
    ]
    scores = api.score(api.load_model(tiny_model), sentences, pretokenized=True)
    a, b, c, d = scores.groupby("sentence").surprisal.last()
    effects = table("effects").set_index(["item", "region"]).effect
    assert effects["2", "object"] == pytest.approx((a - b) - (c - d), abs=1e-4)
    assert list(table("surprisals").words[:2]) == ["king sold", "lamp"]
    assert list(table("fit").region) == ["verb", "object"]


def test_a_users_column_is_never_replaced(tiny_model):
    """`size` is also a column of the models, and `cloze` differs between an item's conditions."""
    header, *rows = ITEMS.splitlines()
    lines = [f"{header}\tsize\tcloze"]
    for cloze, row in enumerate(rows):
        size = 10 * int(row[0])
        lines.append(f"{row}\t{size}\t{cloze}")
    Path("items.tsv").write_text("\n".join(lines))
    study = adaptive_study(
        tiny_model, type="contrast", stimuli="items.tsv", effect="control - cognate", unknown="keep"
    )
    run_study(study)
    effects = table("effects")
    assert list(effects.own_size) == [10, 20, 30]
    assert set(effects["size"]) == {8}
    assert list(effects.cloze_control) == [1, 3, 5]
    assert "own_size" in "".join(table("dropped").why)


def test_frequency_is_the_same_difference_in_log_counts():
    Path("items.tsv").write_text(ITEMS)
    run_study(study_of(stimuli="items.tsv", frequency=True))
    vocabulary = Vocabulary.load(next(Path().glob("results/models/*")))
    english = vocabulary.counts["en"]
    dutch = vocabulary.counts["nl"]
    piano, chair = vocabulary.encode(["piano", "chair"])
    ratio = (1 + english[chair] + dutch[chair]) / (1 + english[piano] + dutch[piano])

    first_item = tiny_table("cognates.effects").iloc[0]
    assert first_item.frequency_nl == pytest.approx(-math.log2(1 + dutch[piano]))
    assert first_item.frequency == pytest.approx(math.log2(ratio))
    assert first_item.frequency < -0.3
    assert list(tiny_table("cognates.fit-frequency").term) == ["(Intercept)", "frequency_mean"]
    formula = tiny_table("cognates.fit-frequencies").formula[0]
    assert "frequency_en_mean + frequency_nl_mean" in formula
