import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.core.tables import read_table
from simreader.experiments.contrast.figure import summarise_effects
from simreader.materials.stimuli import parse_marks, read_items
from simreader.models.store import load_model
from simreader.runner.preflight import preflight
from support.helpers import ITEMS, plan_of, run_study, tiny_study
from support.plain import plain_scores

TABLES = Path("results/tiny/tables")


def study_of(items, **settings):
    Path("items.tsv").write_text(items)
    study = tiny_study()
    study["experiments"]["cognates"] |= {"stimuli": "items.tsv", **settings}
    return study


def test_an_effect_is_the_difference_at_the_marked_words_alone():
    run_study(study_of(ITEMS.replace("the [piano]", "[the piano]").replace("control", "Control")))
    row = read_table(TABLES / "cognates.effects.tsv").iloc[0]
    model = load_model(Path("results/models", row.model))
    cognate, control = (
        plain_scores(
            model.network, model.vocabulary.encode(f"the king bought the {word}".split()), 0
        )[0]
        for word in ("piano", "chair")
    )
    assert row["item"] == "1"
    assert row.effect == pytest.approx(control[4] - cognate[3] - cognate[4], abs=1e-4)


def test_an_item_that_one_model_cannot_read_is_dropped_for_all():
    items = ITEMS.replace("queen sold the [rope]", "koning sold the [rope]")
    study = study_of(items.replace("[desk].", "[desk] zzqx."))
    study["corpora"]["english"] = {"mix": {"en": 1}}
    study["models"]["grid"] |= {"corpus": ["both", "english"], "architecture": "srn"}
    run_study(study)
    assert list(read_table(TABLES / "cognates.effects.tsv")["item"]) == ["1", "3", "1", "3"]
    dropped = read_table(TABLES / "cognates.dropped.tsv")
    assert dropped[["what", "why"]].to_numpy().tolist() == [["item 2", "unknown words: koning"]]
    study["experiments"]["cognates"]["unknown"] = "keep"
    run_study(study)
    assert len(read_table(TABLES / "cognates.effects.tsv")) == 6


def test_with_every_item_dropped_the_fit_and_the_figure_say_so():
    run_study(study_of(ITEMS.replace("The", "Zzqx")))
    assert list(read_table(TABLES / "cognates.fit.tsv").message) == ["there are no rows to fit"]
    assert read_table(Path("results/tiny/figures/cognates.tsv")).empty


def test_labels_stay_text_and_users_columns_reach_formulas():
    labels = ['"); stop("', "=1+1", "$x^$"]
    lines = ITEMS.splitlines()
    items = [lines[0] + "\tNoun Kind"] + [f"{s}\t{labels[n // 2]}" for n, s in enumerate(lines[1:])]
    study = study_of("\n".join(items), title=r"$\bad$", fit={"formula": "effect ~ noun_kind"})
    study["corpora"] = {"$x^$": study["corpora"]["both"]}
    study["models"]["grid"]["corpus"] = "$x^$"
    run_study(study)
    terms = read_table(TABLES / "cognates.fit.tsv").term
    assert list(terms) == ["(Intercept)", "noun_kind=1+1", "noun_kind$x^$"]
    assert "\t'=1+1\t" in (TABLES / "cognates.effects.tsv").read_text()
    assert Path("results/tiny/figures/cognates.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[lamp]", "lamp", "row 4: no word is marked"),
        ("[lamp]", "[lamp", "row 4: the brackets do not pair up"),
        ("[lamp]", "[lamp]s", "row 4: a bracket stands inside a word"),
        ("2\tcontrol", "1\tcontrol", "row 5: item 1 is there twice as 'control'"),
        ("the [lamp]", "[the] [lamp]", "row 4: most sentences have 1 regions"),
        ("control", "controls", "no row has the condition 'control'. Did you mean 'controls'"),
    ],
)
def test_faulty_items_are_found_before_training(old, new, message):
    with pytest.raises(SimreaderError, match=f"items.tsv.*{message}"):
        preflight(plan_of(study_of(ITEMS.replace(old, new))), ["score"])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ({"formula": "effect ~ architectur"}, "formula: there is no column 'architectur'. Did you"),
        ({"by": "colour"}, "by: there is no column 'colour'"),
        ({"reference": {"architecture": "gru"}}, "reference: `architecture` is never 'gru'"),
    ],
)
def test_faulty_fits_are_found_before_training(fit, message):
    with pytest.raises(SimreaderError, match=f"config.yaml, experiments.cognates.fit.{message}"):
        preflight(plan_of(study_of(ITEMS, fit=fit)), ["score"])


def test_a_point_is_the_mean_over_items_after_averaging_seeds():
    cell = {"corpus": "c", "architecture": "a", "size": 8}
    effects = pd.DataFrame({**cell, "item": list("112233"), "effect": [0, 2, 12, -8, 6, 6]})
    row = summarise_effects(effects, list(cell)).iloc[0]
    assert (row.effect, row["items"], row.seeds) == (3, 3, 2)
    assert row.se == pytest.approx(np.std([1, 2, 6], ddof=1) / math.sqrt(3))


def up_to_the_mark(sentence):
    marked = parse_marks(sentence)
    return marked.words[: marked.regions[0].stop]


def test_franks_items(shared):
    english, dutch = (
        read_items(
            TableSpec(
                InputFile(
                    "", str(next(shared.glob(f"data/frank2016-items/*{name}*"))), "omitted-verb"
                )
            )
        ).cells
        for name in ("english", "dutch")
    )
    assert len(english) == len(dutch) == 32
    assert up_to_the_mark(dutch.sentence[10])[-5:] == ["miste", "beschutte", "kookte", "voor", "de"]
    assert up_to_the_mark(dutch.sentence[11])[-4:] == ["miste", "kookte", "voor", "de"]
    known = set((shared / "data/gulordava-vocab/vocab.txt").read_text().split())
    unreadable = [not known.issuperset(up_to_the_mark(each)) for each in english.sentence]
    assert set(english["item"][unreadable]) == {"7", "13"}


@pytest.mark.parametrize("name", ["cognates-en", "homographs-en", "illusion-en", "illusion-nl"])
def test_the_name_of_a_withdrawn_set_of_items_leads_to_the_sound_one(name):
    study = tiny_study()
    study["experiments"]["cognates"]["stimuli"] = name
    with pytest.raises(SimreaderError, match=f"Did you mean '{name}-2'"):
        plan_of(study)
