"""The report names no reader, and its scripts and data still give its fits. All people are made up."""

import base64
import gzip
import html
import re
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from simreader.core.tables import read_table
from support.helpers import ITEMS, adaptive_study, run_study, working_in
from support.ibex_files import pcibex_trial
from support.plain_r import assert_script_repeats_estimates, assert_script_repeats_fit

SENTENCES = ["The old king sold the lamp today.", "A young queen found the big ring again."]
# Each of these is in no report by chance.
PEOPLE = [
    {
        "sender": (1727776801 + 1000 * n, f"beefcafe{n}" + "d" * 23),
        "prolific": f"Zq5f3a{n}",
        "email": f"zq.person{n}@example.org",
        "student": 90817263 + n,
        "l1": ["nl", "de"][n % 2],
    }
    for n in range(7)
]
SECRETS = r"beefcafe|17277\d\d801|zq5f3a|zq\.person|example\.org|908172\d\d"
READERS = [f"{person['sender'][0]}-beefcafe" for person in PEOPLE]


def write_self_paced_reading(generator):
    """Write a text, and a PCIbex file of times that is named after one of its readers."""
    lines = []
    for person in PEOPLE:
        logged = {column: answer for column, answer in person.items() if column != "sender"}
        pace = generator.normal(350, 40)
        for item, sentence in enumerate(SENTENCES, 1):
            words = sentence.split()
            times = generator.normal(pace, 30, len(words)).round()
            lines += pcibex_trial(person["sender"], item, words, times, logged)
    Path("Zq5f3a0.csv").write_text("\n".join(lines))
    pd.DataFrame({"item": [1, 2], "sentence": SENTENCES}).to_csv("text.csv", index=False)


def write_times_of_contrast(generator):
    """Write items, and for each person a file of times that is named after them."""
    Path("items.tsv").write_text(ITEMS)
    Path("Zq5f3a-lab").mkdir()
    design = pd.DataFrame({"item": [1, 2, 3] * 2, "condition": ["cognate"] * 3 + ["control"] * 3})
    for person in PEOPLE:
        trials = design.assign(reader=person["email"], rt=generator.normal(400, 30, 6).round())
        trials.to_csv(f"Zq5f3a-lab/{person['prolific']}.csv", index=False)


@pytest.fixture(scope="module")
def results(tmp_path_factory, tiny_model):
    """Run a study whose fits name readers in every way that they can."""
    times = {
        "type": "reading_times",
        "models": "one",
        "text": "text.csv",
        "times": "Zq5f3a0.csv",
        "adapt": False,
        "spillover": 0,
        "exclude": {"readers": READERS[6], "edges": False, "unknown": False},
        "fit": {"formula": "rt ~ surprisal", "by": "reader", "where": {"reader": READERS[1:4]}},
        "fits": {
            "ids": {"formula": "rt ~ length + l1 + (1 | student)"},
            "levels": {
                "formula": "rt ~ prolific",
                "reference": {"prolific": "ZQ5F3A2"},
                "contrasts": "prolific",
            },
            "coded": {"formula": "rt ~ prolific", "coding": {"prolific": "successive"}},
            "quoted": {"formula": f"rt ~ I(reader == '{READERS[2]}')"},
            "each": {"formula": "rt ~ 1", "by": "prolific", "residuals": True},
            "failed": {"formula": "rt ~ (1 | reader)", "where": {"reader": READERS[0]}},
        },
    }
    contrast = {
        "type": "contrast",
        "models": "one",
        "stimuli": "items.tsv",
        "effect": "control - cognate",
        "unknown": "keep",
        "people": {"path": "Zq5f3a-lab", "exclude": {"readers": PEOPLE[0]["email"]}},
        "people_fit": {"formula": "log_rt ~ contrast + (1 | file)"},
    }
    folder = tmp_path_factory.mktemp("privacy")
    with working_in(folder):
        generator = np.random.default_rng(0)
        write_self_paced_reading(generator)
        write_times_of_contrast(generator)
        run_study(adaptive_study(tiny_model) | {"experiments": {"spr": times, "words": contrast}})
    return folder / "results/study"


def embedded(page):
    """Return the unpacked text of each download by its name, and of each picture by its number."""
    files = {}
    pattern = r'(?:download="([^"]*)" href|src)="data:[^,"]*;base64,([^"]*)"'
    for number, (name, encoded) in enumerate(re.findall(pattern, page)):
        content = base64.b64decode(encoded)
        if name.endswith(".gz"):
            content = gzip.decompress(content)
        if name.endswith(".pdf"):
            content = PdfReader(BytesIO(content)).pages[0].extract_text().encode()
        files[name.removesuffix(".gz") or f"{number}.svg"] = content.decode()
    assert len(files) == page.count(";base64,")
    return files


def secrets_in(text):
    return set(re.findall(SECRETS, html.unescape(text), re.IGNORECASE))


def test_the_page_and_all_that_it_embeds_name_nobody(results):
    page = (results / "report.html").read_text()
    files = embedded(page) | {"page": re.sub(r";base64,[^\"]*", "", page)}
    assert {"spr.effects.tsv", "words.people.effects.tsv", "spr.fit.R", "spr.estimates.R"} <= set(
        files
    )
    assert {name: secrets_in(text) for name, text in files.items() if secrets_in(text)} == {}


def test_the_studys_own_tables_keep_the_names(results):
    effects = read_table(results / "tables/spr.effects.tsv")
    assert list(effects.reader.unique()) == READERS[:6]
    assert "email" in effects
    for name in (
        "tables/spr.fit.tsv",
        "tables/spr.fit-levels.contrasts.tsv",
        "tables/spr.estimates.tsv",
        "figures/spr.svg",
    ):
        assert secrets_in((results / name).read_text()), name


def test_the_page_holds_only_the_fits_columns_and_says_so(results):
    page = (results / "report.html").read_text()
    columns = embedded(page)["spr.effects.tsv"].partition("\n")[0].split("\t")
    used = {"label", "model", "reader", "rt", "surprisal", "length", "l1", "student", "prolific"}
    assert set(columns) - {"data"} == used
    assert "<code>prolific</code> (relabelled)" in page
    assert "<code>l1</code>" in page
    assert "<code>l1</code> (relabelled)" not in page
    assert "that would name single readers" in page
    assert str(results.parents[2]) not in page
    assert "the stored model lstm-8" in page
    assert "For <code>prolific</code> there is no reference level" in page
    assert "1 reader whom the study names" in page


@pytest.mark.parametrize("fit", ["spr.fit", "spr.fit-levels", "spr.fit-quoted", "words.people.fit"])
def test_the_pages_script_and_data_give_its_table(results, fit):
    for name, text in embedded((results / "report.html").read_text()).items():
        Path(name).write_text(text)
    assert_script_repeats_fit(Path(f"{fit}.R"))
    on_page = read_table(Path(f"{fit}.tsv"))
    in_study = read_table(results / f"tables/{fit}.tsv")
    numbers = ["estimate", "se", "p"]
    pd.testing.assert_frame_equal(on_page[numbers], in_study[numbers])


@pytest.mark.parametrize("experiment", ["spr", "words"])
def test_the_pages_script_and_data_give_its_estimates(results, experiment):
    for name, text in embedded((results / "report.html").read_text()).items():
        Path(name).write_text(text)
    shutil.copy(results / f"tables/{experiment}.estimates.json", ".")  # It lists the data.
    assert_script_repeats_estimates(Path(f"{experiment}.estimates.R"))


def test_the_same_script_runs_on_the_studys_own_table(results):
    assert_script_repeats_fit(results / "tables/spr.fit.R")
