"""A plain contrast gives the right effect, and names its faulty items and fits before training."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.models.store import load_model
from simreader.runner.preflight import preflight
from support.contrast_studies import tiny_table
from support.helpers import ITEMS, plan_of, run_study, tiny_study
from support.plain import plain_scores


def study_of(items, **settings):
    """Write these items to a file, and return the tiny study with a contrast on them."""
    Path("items.tsv").write_text(items)
    study = tiny_study()
    study["experiments"]["cognates"] |= {"stimuli": "items.tsv", **settings}
    return study


def plain_surprisals(model, sentence):
    token_ids = model.vocabulary.encode(sentence.split())
    return plain_scores(model.network, token_ids, 0)[0]


def test_an_effect_is_the_difference_at_the_marked_words_alone():
    items = ITEMS.replace("the [piano]", "[the piano]").replace("control", "Control")
    run_study(study_of(items))
    row = tiny_table("cognates.effects").iloc[0]
    model = load_model(Path("results/models", row.model))
    cognate = plain_surprisals(model, "the king bought the piano")
    control = plain_surprisals(model, "the king bought the chair")
    assert row["item"] == "1"
    assert row.effect == pytest.approx(control[4] - cognate[3] - cognate[4], abs=1e-4)


def test_an_item_that_one_model_cannot_read_is_dropped_for_all():
    items = ITEMS.replace("queen sold the [rope]", "koning sold the [rope]")
    # An unknown word after the measured one does no harm.
    study = study_of(items.replace("[desk].", "[desk] zzqx."))
    study["corpora"]["english"] = {"mix": {"en": 1}}
    study["models"]["grid"] |= {"corpus": ["both", "english"], "architecture": "srn"}
    run_study(study)
    assert list(tiny_table("cognates.effects")["item"]) == ["1", "3", "1", "3"]
    dropped = tiny_table("cognates.dropped")
    assert dropped[["what", "why"]].to_numpy().tolist() == [["item 2", "unknown words: koning"]]

    study["experiments"]["cognates"]["unknown"] = "keep"
    run_study(study)
    assert len(tiny_table("cognates.effects")) == 6


def test_with_every_item_dropped_the_fit_and_the_figure_say_so():
    run_study(study_of(ITEMS.replace("The", "Zzqx")))
    assert list(tiny_table("cognates.fit").message) == ["there are no rows to fit"]
    assert read_table(Path("results/tiny/figures/cognates.tsv")).empty


def test_labels_stay_text_and_users_columns_reach_formulas():
    # R, a spreadsheet and matplotlib would each take one of these for code.
    label_by_item = {"1": '"); stop("', "2": "=1+1", "3": "$x^$"}
    header, *rows = ITEMS.splitlines()
    lines = [f"{header}\tNoun Kind"]
    lines += [f"{row}\t{label_by_item[row[0]]}" for row in rows]
    study = study_of("\n".join(lines), title=r"$\bad$", fit={"formula": "effect ~ noun_kind"})
    study["corpora"] = {"$x^$": study["corpora"]["both"]}
    study["models"]["grid"]["corpus"] = "$x^$"
    run_study(study)
    terms = tiny_table("cognates.fit").term
    assert list(terms) == ["(Intercept)", "noun_kind=1+1", "noun_kind$x^$"]
    assert "\t'=1+1\t" in Path("results/tiny/tables/cognates.effects.tsv").read_text()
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


@pytest.mark.parametrize("name", ["cognates-en", "homographs-en", "illusion-en", "illusion-nl"])
def test_the_name_of_a_withdrawn_set_of_items_leads_to_the_sound_one(name):
    study = tiny_study()
    study["experiments"]["cognates"]["stimuli"] = name
    with pytest.raises(SimreaderError, match=f"Did you mean '{name}-2'"):
        plan_of(study)
