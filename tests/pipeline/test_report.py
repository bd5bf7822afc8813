"""The HTML page and the LaTeX tables. `test_demo.py` opens the demo's page too."""

import base64
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from simreader.core.tables import read_table
from simreader.experiments import TableInfo
from simreader.report.format_tables import format_table
from support.browser import open_page
from support.helpers import ITEMS, adaptive_study, run_study, tiny_study, working_in

ODD_NAME = r"<script>alert(1)</script> $x_1$ & 5% \input{a} [b]"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Run a study with odd names, an unknown word, and a fit that cannot be made."""
    folder = tmp_path_factory.mktemp("report")
    with working_in(folder):
        unknown = "4\tcognate\tThe zzqx found the [ring].\n4\tcontrol\tThe zzqx found the [desk].\n"
        Path("items.tsv").write_text(ITEMS + unknown)
        Path("claims.csv").write_text(
            f"claim,found,published,table,rows\n{ODD_NAME},positive,0.50,cognates.fit,term=(Intercept)\n"
        )
        study = tiny_study(scorecard="claims.csv")
        study["corpora"] = {ODD_NAME: {"mix": {"nl": 3, "en": 1}, "order": ["nl", "en"]}}
        study["models"]["grid"]["corpus"] = ODD_NAME
        study["experiments"]["cognates"] |= {
            "title": ODD_NAME,
            "stimuli": "items.tsv",
            "fits": {"flat": {"formula": "effect ~ corpus"}},
        }
        run_study(study)
    return folder / "results/tiny"


@pytest.mark.parametrize("width", [360, 1280])
def test_users_text_stays_text_in_a_browser(results, width):
    seen = open_page((results / "report.html").read_text(), width)
    assert (seen["images"], seen["scripts"], seen["overflow"]) == (2, 0, 0)
    assert seen["broken"] == seen["requests"] == seen["dead_links"] == []
    assert f"Figure 1. {ODD_NAME}." in seen["text"]
    assert f"corpus {ODD_NAME}" in seen["text"]
    assert not {"estimate", "95% interval"} & set(seen["cut_columns"])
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
        "2 models: trained with simreader",
        "No claim gets a verdict",
    ],
)
def test_the_page_says_what_was_run_and_what_went_wrong(results, text):
    assert text in (results / "report.html").read_text()


def test_each_table_comes_whole_as_tsv_and_as_latex(results):
    page = (results / "report.html").read_text()
    files = dict(re.findall(r'download="(.*?)" href="data:.*?,(.*?)"', page))
    assert {"models.tex", "scorecard.tsv", "cognates.fit.tsv", "cognates.fit.tex"} <= set(files)
    del files["cognates.effects.tsv"]  # test_report_privacy.py checks the embedded data.
    for name, content in files.items():
        assert base64.b64decode(content) == (results / "tables" / name).read_bytes()


def test_a_fit_is_shown_with_its_own_numbers(results):
    path = results / "tables/cognates.fit.tsv"
    fit = read_table(path)
    shown = format_table(path, TableInfo(title="Main fit"))
    assert list(shown.cells.term.str.rstrip(" †‡")) == ["(Intercept)", "architecture[srn]"]
    estimates = shown.cells.estimate.str.replace("−", "-").astype(float)
    assert list(estimates) == pytest.approx(list(fit.estimate), abs=0.005)
    latex = (results / "tables/cognates.fit.tex").read_text()
    assert r"\$x\_1\$ \& 5\% \textbackslash{}input\{a\} {[}b{]}" in latex
    assert "Generated data" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_tables_compile(results):
    tables = "".join(path.read_text() for path in results.glob("tables/*.tex"))
    Path("all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}{tables}"
        r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], check=True, capture_output=True)
    assert Path("all.pdf").stat().st_size > 10_000


def test_a_study_of_one_stored_model_has_a_page_too(tiny_model):
    run_study(adaptive_study(tiny_model) | {"experiments": {}})
    page = Path("results/study/report.html").read_text()
    assert "1 model and 0 experiments" in page
    assert "is the stored model" in page
