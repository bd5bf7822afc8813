"""What the report and the figures say of a contrast agrees with numbers that plain R works out."""

import html
import re
import warnings
from pathlib import Path

import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.demo import items as demo_items
from simreader.figures.numbers import format_number
from simreader.runner.preflight import preflight
from support.browser import open_page
from support.helpers import plan_of, run_study, tiny_study, working_in
from support.plain_r import assert_script_repeats_fit, r_table

FORMULA = "effect ~ architecture + (1 | item) + (1 | model)"
ODD_LEVEL = 'a"); stop("run'  # It would end a string in R.


def study_with(**settings):
    """Return a contrast with two seeds and two further fits, on a corpus that is read in order."""
    study = tiny_study()
    study["corpora"] = {"late": {"mix": {"nl": 3, "en": 1}, "order": ["nl", "en"]}}
    study["models"]["grid"] |= {"corpus": "late", "seed": [1, 2]}
    by_kind = {"formula": "effect ~ kind", "by": "architecture", "reference": {"kind": ODD_LEVEL}}
    of_one_kind = {"formula": FORMULA, "where": {"kind": ODD_LEVEL}, "reml": False}
    study["experiments"]["cognates"] |= {
        "stimuli": "items.csv",
        "unknown": "keep",
        "fit": {"formula": FORMULA},
        "fits": {"own": by_kind, "part": of_one_kind},
        **settings,
    }
    return study


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory):
    """Return the folder in which the study has run. Its first item starts with an unknown word."""
    folder = tmp_path_factory.mktemp("findings")
    kinds = ("plain", ODD_LEVEL, "=1+1")
    items = pd.DataFrame(demo_items.generate_rows("demo-cognates"))
    items["kind"] = [kinds[int(item) % 3] for item in items["item"]]
    items.loc[:1, "sentence"] = "Zzqx " + items.sentence[:2]
    with working_in(folder):
        items.to_csv("items.csv", index=False)
        run_study(study_with())
    return folder


@pytest.fixture
def results(finished_study, monkeypatch):
    """Work in the finished study's folder, and return the folder of its results."""
    monkeypatch.chdir(finished_study)
    return Path("results/tiny")


@pytest.fixture(scope="module")
def lmer_estimates(finished_study):
    """Return lmerTest's estimates of each architecture's mean, and of their difference."""
    code = f"""library(lmerTest)
        rows <- read.delim("results/tiny/tables/cognates.effects.tsv")
        contest(lmer({FORMULA}, rows), rbind(c(1, 0), c(0, 1), c(1, 1)), joint = FALSE)"""
    return r_table(code, finished_study).set_axis(["lstm", "difference", "srn"])


def report_text(results, pattern):
    """Return what the pattern's group matches in the report, without its markup."""
    page = (results / "report.html").read_text()
    markup = re.search(pattern, page, re.DOTALL)[1]
    return html.unescape(re.sub("<.*?>", "", markup))


def test_the_finding_gives_the_fits_estimates_with_their_intervals_and_unit(
    results, lmer_estimates
):
    finding = report_text(results, '<p class="told">(.*?)</p>')
    for _, row in lmer_estimates.iterrows():
        interval = f"95% CI [{format_number(row.lower)}, {format_number(row.upper)}]"
        assert f"{format_number(row.Estimate)} bits, {interval}" in finding
    holds_zero = (lmer_estimates.lower < 0) & (lmer_estimates.upper > 0)
    assert ("did not clearly differ" in finding) == holds_zero[["lstm", "srn"]].any()
    assert ("not clearly different" in finding) == holds_zero["difference"]


def test_the_sentence_for_a_paper_has_the_fits_test(results, lmer_estimates):
    sentence = report_text(results, "APA style</summary>(.*?)</p>")
    row = lmer_estimates.loc["difference"]
    assert f"({FORMULA}; " in sentence
    assert "(SRN vs. LSTM)" in sentence
    assert f"b = {format_number(row.Estimate)}, SE = {format_number(row['Std. Error'])}" in sentence
    assert f"= {row['t value']:.2f}, p".replace("-", "−") in sentence


def test_the_figures_bars_are_the_fits_intervals(results, lmer_estimates):
    run_study(study_with(figure={"x": "architecture", "panels": []}))
    drawn = read_table(results / "figures/cognates.tsv").set_index("architecture")
    for architecture, row in drawn.iterrows():
        expected = list(lmer_estimates.loc[architecture, ["Estimate", "lower", "upper"]])
        assert [row.effect, row.ci_low, row.ci_high] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fit", ["fit", "fit-own", "fit-part"])
def test_the_r_script_repeats_a_fit_and_keeps_labels_as_text(results, fit):
    assert_script_repeats_fit(results / f"tables/cognates.{fit}.R")


def test_the_item_view_shows_the_chosen_readers_surprisal_of_each_word(results):
    page = (results / "report.html").read_text()
    (with_first_reader,), (with_last_reader,) = open_page(page, 390)["items"]
    sentence = re.sub(r"[][]", "", pd.read_csv("items.csv").sentence[2])
    for architecture, shown in [("lstm", with_first_reader), ("srn", with_last_reader)]:
        folders = Path().glob(f"results/models/{architecture}-*")
        scores = pd.concat(api.score(api.load_model(folder), [sentence]) for folder in folders)
        means = scores.groupby(["position", "word"]).surprisal.mean()
        assert "".join(f"{word}{bits:.1f}" for (_, word), bits in means[:4].items()) in shown
    assert 'class=" unknown">Zzqx<' in page
    assert 'class="measured"' in page


def test_a_study_sets_a_figures_columns_names_order_colours_and_size(results):
    figure = {
        "x": "kind",
        "colour": "architecture",
        "order": {"architecture": "srn"},
        "width": 12.7,
        "labels": {"plain": "평범한 단어", "kind": "词类"},
        "colours": {"srn": "#123456"},
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        run_study(study_with(figure=figure))
    svg = (results / "figures/cognates.svg").read_text()
    for text in ("평범한 단어", "词类", "#123456", 'width="360pt"'):
        assert text in svg
    drawn = read_table(results / "figures/cognates.tsv")
    assert len(drawn) == 6
    assert drawn.architecture[0] == "srn"


def test_a_corpus_is_named_by_what_it_holds(results):
    run_study(study_with(figure={"panels": "corpus"}))
    assert "75% Dutch, then 25% English" in (results / "figures/cognates.svg").read_text()


def test_a_column_that_no_table_has_is_named(results):
    with pytest.raises(SimreaderError, match=r"there is no column 'knid'\. Did you mean 'kind'"):
        preflight(plan_of(study_with(figure={"x": "knid"})), ["score", "figure"])
