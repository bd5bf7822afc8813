"""The HTML page and the LaTeX tables. `test_demo.py` opens the demo's page too."""

import base64
import html
import re
import shutil
from pathlib import Path

import pytest

from simreader import api
from simreader.core.tables import read_table
from simreader.report.page import write_report
from simreader.runner.plan_study import plan_study
from support import page_checks
from support.browser import open_page
from support.browser_drivers import Chromium, Firefox
from support.factorial_studies import factorial_study, simulated_words
from support.helpers import ITEMS, adaptive_study, run_study, tiny_study, working_in
from support.stated_numbers import numbers_not_in

ODD_NAME = r"<script>alert(1)</script> $x_1$ & 5% \input{a} [b]"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Run a study with odd names, an unknown word, a fit that fails, and models that read nothing."""
    folder = tmp_path_factory.mktemp("report")
    with working_in(folder):
        unknown = "4\tcognate\tThe zzqx found the [ring].\n4\tcontrol\tThe zzqx found the [desk].\n"
        Path("items.tsv").write_text(ITEMS + unknown)
        Path("claims.csv").write_text(
            f"claim,found,published,table,rows\n{ODD_NAME},positive,0.50,cognates.fit,term=(Intercept)\n"
            "Another study's claim,positive,0.50,elsewhere.fit,term=size\n"
        )
        study = tiny_study(scorecard="claims.csv")
        study["corpora"] = {ODD_NAME: {"mix": {"nl": 3, "en": 1}, "order": ["nl", "en"]}}
        study["corpora"]["only-nl"] = {"mix": {"nl": 1}}
        study["models"]["grid"]["corpus"] = [ODD_NAME, "only-nl"]
        # At this rate it learns nothing, and so the figures get a note that names it.
        study["architectures"]["srn"]["learning_rate"] = 1e-4
        study["experiments"]["cognates"] |= {
            "title": ODD_NAME,
            "stimuli": {"path": "items.tsv", "language": "en"},
            "fits": {"flat": {"formula": "effect ~ corpus"}},
        }
        run_study(study)
    return folder / "results/tiny"


@pytest.fixture(scope="module", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param.started() as browser:
        yield browser


def shown_text(results, start="<main>", end="</main>"):
    """Return the words of a part of the page, with those that are folded away."""
    markup = (results / "report.html").read_text().partition(start)[2].partition(end)[0]
    markup = re.sub("</t[dh]>", " ", markup)
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def test_each_finding_leads_to_its_figure_table_and_methods_and_back(results, browser):
    browser.open(results / "report.html")
    links = page_checks.follow_links_of_findings(browser)
    assert len(links) > 0
    assert links == [["Figure 1", "Table 1", "Methods"]] * len(links)


def test_a_click_saves_a_figure_or_the_data(results, browser):
    browser.open(results / "report.html")
    for name in ("cognates.estimates.pdf", "cognates.svg"):
        assert page_checks.download(browser, name) == (results / "figures" / name).read_bytes()
    assert page_checks.download(browser, "cognates.effects.tsv").count(b"\n") == 1 + 2 * 3


def test_the_page_prints_on_a4_with_nothing_clipped_or_folded_away(results, browser):
    browser.open(results / "report.html")
    assert page_checks.faults_in_print(browser, Path("report.pdf")) == []


@pytest.mark.parametrize(
    "part",
    [
        "<details><summary>Folded</summary>quartz</details>",
        f"<p style='overflow: auto; white-space: nowrap'>{'quartz ' * 60}</p>",
        f"<p style='white-space: nowrap'>{'quartz ' * 24}</p>",
    ],
    ids=["folded", "scrolled", "wide"],
)
def test_the_check_of_print_sees_what_it_looks_for(browser, part):
    style = "<style>@page { size: A4; margin: 15mm } h1 { font-size: 22pt }</style>"
    for name, content, is_faulty in [("sound", "<p>quartz</p>", False), ("faulty", part, True)]:
        Path(f"{name}.html").write_text(
            f"<!doctype html>{style}<main><h1>Title</h1>{content}</main>"
        )
        browser.open(Path(f"{name}.html"))
        assert bool(page_checks.faults_in_print(browser, Path("page.pdf"))) == is_faulty


@pytest.mark.parametrize("width", [360, 1280])
def test_users_text_stays_text_in_a_browser(results, width):
    seen = open_page((results / "report.html").read_text(), width)
    assert (seen["images"], seen["scripts"], seen["overflow"]) == (3, 0, 0)
    assert seen["broken"] == seen["requests"] == seen["dead_links"] == []
    assert f"Figure 2. {ODD_NAME}." in seen["text"]
    assert f"{ODD_NAME} for “75% Dutch, then 25% English”" in seen["text"]
    assert not {"Estimate"} & set(seen["cut_columns"])
    assert bool(seen["cut_columns"]) == (width == 360)


def test_the_browser_check_sees_what_it_looks_for():
    page = '<img alt="it" src="/gone.png"><p style="width: 900px"><a href="#nowhere">x</a>'
    seen = open_page(page, 360)
    assert (seen["broken"], seen["dead_links"]) == (["it"], ["#nowhere"])
    assert [name.rpartition("/")[2] for name in seen["requests"]] == ["gone.png"]
    assert seen["overflow"] > 500


@pytest.mark.parametrize(
    "text",
    [
        "is a random sample of 600 sentences of demo-english. Each was lower-cased",
        "75% “nl” and 25% “en” by sentences, presented one after the other in every epoch",
        "The LSTM had 2 layers, batches of 8 × 12 tokens and a learning rate of 5.",
        "Each ran for 2 epochs with dropout 0.2",
        "1 item had to be left out",
        "unknown words: zzqx",
        "1 fit in “Fit: flat” failed",
        "so it cannot be in the formula",
        "simreader (generated)",
        "lme4&nbsp;",
        "4 models: trained with simreader",
        "No claim gets a verdict",
        "Of the 4 models of “grid”, 2 took part.",
        "The data are of 3 items.",
        "Estimates are in bits.",
        "The reference level is LSTM for <code>architecture</code>.",
    ],
)
def test_the_page_says_what_was_run_and_what_went_wrong(results, text):
    assert text in (results / "report.html").read_text()


def test_each_table_and_figure_comes_whole(results):
    page = (results / "report.html").read_text()
    files = dict(re.findall(r'download="(.*?)" href="data:.*?,(.*?)"', page))
    assert {"models.tex", "scorecard.tsv", "cognates.fit.tsv", "cognates.estimates.R"} <= set(files)
    figures = [*results.glob("figures/*.pdf"), *results.glob("figures/*.svg")]
    assert {path.name for path in figures} <= set(files)
    del files["cognates.effects.tsv"]  # test_report_privacy.py checks the embedded data.
    for name, content in files.items():
        folder = "figures" if name.endswith((".pdf", ".svg")) else "tables"
        assert base64.b64decode(content) == (results / folder / name).read_bytes()


def test_a_page_that_would_be_too_large_leaves_out_its_largest_downloads(results, monkeypatch):
    shutil.copytree(results.parents[1], ".", dirs_exist_ok=True, symlinks=True)
    limit = (results / "report.html").stat().st_size // 2
    monkeypatch.setattr("simreader.report.page.MOST_BYTES", limit)
    write_report(plan_study(Path("config.yaml")).jobs["report page"].spec)
    page = Path("results/tiny/report.html").read_bytes()
    assert len(page) <= limit
    assert page.count(b"<img") == 3
    assert b"(too large for this page)" in page
    assert b'download="cognates.estimates.tsv' in page


def test_the_page_points_to_no_file_beside_it_and_has_no_internal_message(results):
    assert not re.search("tables/|figures/|results/|elsewhere", shown_text(results))
    assert "Another study's claim 0.50 positive not run" in shown_text(results, 'id="scorecard"')
    assert "no table elsewhere.fit" in (results / "tables/scorecard.tsv").read_text()


def test_models_and_corpora_have_one_name_in_text_notes_and_latex(results):
    texts = [shown_text(results, end='id="methods"')]
    texts += [path.read_text() for path in results.glob("figures/*.txt")]
    texts += [path.read_text() for path in results.glob("tables/*.tex")]
    assert not re.search(r"only-nl|\bsrn\b|\blstm\b", " ".join(texts))
    for path in ("figures/cognates.txt", "tables/cognates.estimates.tex"):
        assert "“SRN” in English" in (results / path).read_text()
    methods = shown_text(results, 'id="methods"', "</section>")
    assert "The corpus “Dutch” is" in methods
    assert "only-nl" not in methods


def test_a_term_is_explained_in_the_part_where_it_first_appears(results):
    findings = shown_text(results, 'id="findings"', "</section>")
    for explanation in ("SRN. A simple recurrent", "Perplexity. How badly", "Surprisal. How"):
        assert explanation in findings
        assert shown_text(results).count(explanation) == 2  # The list of terms has it too.
    assert "Planted." not in shown_text(results)


def test_each_number_in_a_finding_or_a_sentence_for_a_paper_is_in_the_table_of_estimates(results):
    page = (results / "report.html").read_text()
    findings = re.findall(r'class="stated">\s*<p class="told">(.*?)</p>', page, re.DOTALL)
    paragraphs = re.findall(r'<p class="paper">(.*?)</p>', page, re.DOTALL)
    estimates = read_table(results / "tables/cognates.estimates.tsv")
    assert len(findings) == len(paragraphs) > 0
    for markup in [*findings, *paragraphs]:
        text = html.unescape(re.sub("<[^>]*>", "", markup))
        assert "95% CI" in text
        assert numbers_not_in(estimates, text, names=["75% Dutch, then 25% English"]) == []
    assert estimates.formula[0] in paragraphs[0]


def test_the_methods_give_the_formula_that_the_default_came_to(results):
    formula = read_table(results / "tables/cognates.fit.tsv").formula[0]
    assert f"The formula was {formula}." in shown_text(results, 'id="methods-cognates"', "</div>")


def test_a_fit_is_shown_with_its_own_numbers(results):
    fit = read_table(results / "tables/cognates.fit.tsv")
    for term, estimate in zip(
        [r"\(Intercept\)", r"architecture\[SRN\]"], fit.estimate, strict=True
    ):
        shown = re.search(rf"{term} (\S+) \[", shown_text(results))[1]
        assert float(shown.replace("−", "-")) == pytest.approx(estimate, abs=0.005)
    latex = (results / "tables/cognates.fit.tex").read_text()
    assert r"\$x\_1\$ \& 5\% \textbackslash{}input\{a\} {[}b{]}" in latex
    assert "Generated data" in latex


def test_the_latex_tables_compile_with_no_overfull_line(results):
    assert page_checks.overfull_lines(sorted(results.glob("tables/*.tex"))) == []
    assert Path("all.pdf").stat().st_size > 10_000


def test_the_item_view_shows_the_chosen_readers_surprisal_of_each_word(results):
    page = (results / "report.html").read_text()
    (with_first_reader,), (with_last_reader,) = open_page(page, 390)["items"]
    models = (
        read_table(results / "tables/cognates.effects.tsv").groupby("architecture").model.first()
    )
    for architecture, shown in [("lstm", with_first_reader), ("srn", with_last_reader)]:
        model = api.load_model(results.parent / "models" / models[architecture])
        scores = api.score(model, ["The queen sold the lamp."]).head(4)
        assert "".join(f"{row.word}{row.surprisal:.1f}" for row in scores.itertuples()) in shown
    assert 'class=" unknown">zzqx<' in page
    assert 'class="measured"' in page


def test_a_study_of_one_stored_model_has_a_page_too(tiny_model):
    run_study(adaptive_study(tiny_model) | {"experiments": {}})
    page = Path("results/study/report.html").read_text()
    assert "1 model and 0 experiments" in page
    assert "is the stored model" in page


def test_a_study_of_people_alone_has_findings_and_nothing_on_models():
    times = simulated_words(readers=16, effects={"a": 0.2})
    experiments = factorial_study("no model", times, regions=["target"])["experiments"]
    run_study({"name": "people", "experiments": experiments})
    results = Path("results/people")
    assert "Figure 1 · Table 1 · Methods" in shown_text(results, 'id="findings"', "</section>")
    assert "The data are of 16 items and 16 readers." in shown_text(results)
    assert not re.search(r"\d models?\b|[Ss]urprisal|[Ss]eed|unknown word", shown_text(results))
