"""What the report and the figures say of a contrast, against numbers that plain R works out."""

import html
import re
import warnings
from pathlib import Path

import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.figures.numbers import number
from simreader.runner.preflight import preflight
from support.browser import open_page
from support.helpers import plan_of, run_study, tiny_study, working_in
from support.plain_r import assert_repeats, r_table

FORMULA = "effect ~ architecture + (1 | item) + (1 | model)"
ODD = 'a"); stop("run'  # a level that would end a string in R


def study_with(**settings):
    study = tiny_study()
    study["corpora"] = {"late": {"mix": {"nl": 3, "en": 1}, "order": ["nl", "en"]}}
    study["models"]["grid"] |= {"corpus": "late", "seed": [1, 2]}
    study["experiments"]["cognates"] |= {
        "stimuli": "items.csv",
        "unknown": "keep",
        "fit": {"formula": FORMULA},
        "fits": {
            "own": {"formula": "effect ~ kind", "by": "architecture", "reference": {"kind": ODD}},
            "part": {"formula": FORMULA, "where": {"kind": ODD}, "reml": False},
        },
    } | settings
    return study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with working_in(folder := tmp_path_factory.mktemp("findings")):
        items = pd.DataFrame(toy_items.generate_rows("demo-cognates"))
        items["kind"] = [("plain", ODD, "=1+1")[int(each) % 3] for each in items["item"]]
        items.loc[:1, "sentence"] = "Zzqx " + items.sentence[:2]
        items.to_csv("items.csv", index=False)
        run_study(study_with())
    return folder


@pytest.fixture
def results(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return Path("results/tiny")


@pytest.fixture(scope="module")
def plain(folder):
    """The fit's terms, and then each architecture's mean."""
    code = f"""library(lmerTest); rows <- read.delim("results/tiny/tables/cognates.effects.tsv")
        contest(lmer({FORMULA}, rows), rbind(c(1, 0), c(0, 1), c(1, 1)), joint = FALSE)"""
    return r_table(code, folder).set_axis(["lstm", "difference", "srn"])


def text_of(page, pattern):
    return html.unescape(re.sub("<.*?>", "", re.search(pattern, page, re.DOTALL)[1]))


def test_the_finding_gives_the_fits_estimates_with_their_intervals_and_unit(results, plain):
    told = text_of((results / "report.html").read_text(), '<p class="told">(.*?)</p>')
    for _, row in plain.iterrows():
        interval = f"95% CI [{number(row.lower)}, {number(row.upper)}]"
        assert f"{number(row.Estimate)} bits, {interval}" in told
    holds_zero = (plain.lower < 0) & (plain.upper > 0)
    assert ("did not clearly differ" in told) == holds_zero[["lstm", "srn"]].any()
    assert ("not clearly different" in told) == holds_zero["difference"]


def test_the_sentence_for_a_paper_has_the_fits_test(results, plain):
    sentence = text_of((results / "report.html").read_text(), "APA style</summary>(.*?)</p>")
    row = plain.loc["difference"]
    assert f"({FORMULA}; " in sentence and "(SRN vs. LSTM)" in sentence
    assert f"b = {number(row.Estimate)}, SE = {number(row['Std. Error'])}" in sentence
    assert f"= {row['t value']:.2f}, p".replace("-", "−") in sentence


def test_the_figures_bars_are_the_fits_intervals(results, plain):
    run_study(study_with(figure={"x": "architecture", "panels": []}))
    drawn = read_table(results / "figures/cognates.tsv").set_index("architecture")
    for name, row in drawn.iterrows():
        expected = list(plain.loc[name, ["Estimate", "lower", "upper"]])
        assert [row.effect, row.ci_low, row.ci_high] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fit", ["fit", "fit-own", "fit-part"])
def test_the_r_script_repeats_a_fit_and_keeps_labels_as_text(results, fit):
    assert_repeats(results / f"tables/cognates.{fit}.R")


def test_the_item_view_shows_the_chosen_readers_surprisal_of_each_word(results):
    page = (results / "report.html").read_text()
    (first,), (last,) = open_page(page, 390)["items"]
    sentence = re.sub(r"[][]", "", pd.read_csv("items.csv").sentence[2])
    for architecture, shown in ("lstm", first), ("srn", last):
        models = map(api.load_model, Path().glob(f"results/models/{architecture}-*"))
        scores = pd.concat(api.score(model, [sentence]) for model in models)
        words = scores.groupby(["position", "word"]).surprisal.mean()
        assert "".join(f"{word}{bits:.1f}" for (_, word), bits in words[:4].items()) in shown
    assert re.search('class=" unknown">Zzqx<', page) and 'class="measured"' in page


def test_a_study_sets_a_figures_columns_names_order_colours_and_size(results):
    figure = {
        "x": "kind", "colour": "architecture", "order": {"architecture": "srn"}, "width": 12.7,
        "labels": {"plain": "평범한 단어", "kind": "词类"}, "colours": {"srn": "#123456"},
    }  # fmt: skip
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        run_study(study_with(figure=figure))
    svg, drawn = (results / "figures/cognates.svg").read_text(), results / "figures/cognates.tsv"
    assert all(text in svg for text in ("평범한 단어", "词类", "#123456", 'width="360pt"'))
    assert len(read_table(drawn)) == 6 and read_table(drawn).architecture[0] == "srn"


def test_a_corpus_is_named_by_what_it_holds(results):
    run_study(study_with(figure={"panels": "corpus"}))
    assert "75% Dutch, then 25% English" in (results / "figures/cognates.svg").read_text()


def test_a_column_that_no_table_has_is_named(results):
    with pytest.raises(SimreaderError, match=r"there is no column 'knid'\. Did you mean 'kind'"):
        preflight(plan_of(study_with(figure={"x": "knid"})), ["score", "figure"])
