"""The report names no reader, and its scripts and data still give its fits. All people are made up."""

import base64
import gzip
import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.report import sharing
from simreader.report.disguise import Disguise
from support.helpers import ITEMS, adaptive_study, run_study, working_in
from support.ibex_files import pcibex_trial
from support.plain_r import assert_repeats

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


def write_lab_files():
    chance, lines = np.random.default_rng(0), []
    for person in PEOPLE:
        logged, pace = {k: v for k, v in person.items() if k != "sender"}, chance.normal(350, 40)
        for item, sentence in enumerate(SENTENCES, 1):
            times = chance.normal(pace, 30, len(sentence.split())).round()
            lines += pcibex_trial(person["sender"], item, sentence.split(), times, logged)
    Path("Zq5f3a0.csv").write_text("\n".join(lines))
    pd.DataFrame({"item": [1, 2], "sentence": SENTENCES}).to_csv("text.csv", index=False)
    Path("items.tsv").write_text(ITEMS)
    Path("Zq5f3a-lab").mkdir()
    for person in PEOPLE:  # a file for each, which is named after them
        trials = pd.DataFrame(
            {"item": [1, 2, 3] * 2, "condition": ["cognate"] * 3 + ["control"] * 3}
        )
        trials = trials.assign(reader=person["email"], rt=chance.normal(400, 30, 6).round())
        trials.to_csv(f"Zq5f3a-lab/{person['prolific']}.csv", index=False)


@pytest.fixture(scope="module")
def results(tmp_path_factory, tiny_model):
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
    with working_in(folder := tmp_path_factory.mktemp("privacy")):
        write_lab_files()
        run_study(adaptive_study(tiny_model) | {"experiments": {"spr": times, "words": contrast}})
    return folder / "results/study"


def embedded(page):
    """Each download by its name, and each picture by its number, as it is once unpacked."""
    files = {}
    pattern = r'(?:download="([^"]*)" href|src)="data:[^,"]*;base64,([^"]*)"'
    for number, (name, content) in enumerate(re.findall(pattern, page)):
        content = base64.b64decode(content)
        content = gzip.decompress(content) if name.endswith(".gz") else content
        files[name.removesuffix(".gz") or f"{number}.svg"] = content.decode()
    assert len(files) == page.count(";base64,")
    return files


def secrets_in(text):
    return set(re.findall(SECRETS, html.unescape(text), re.IGNORECASE))


def test_the_page_and_all_that_it_embeds_name_nobody(results):
    page = (results / "report.html").read_text()
    files = embedded(page) | {"page": re.sub(r";base64,[^\"]*", "", page)}
    assert {"spr.effects.tsv", "words.people.effects.tsv", "spr.fit.R"} <= set(files)
    assert {name: secrets_in(text) for name, text in files.items() if secrets_in(text)} == {}


def test_the_studys_own_tables_keep_the_names(results):
    effects = read_table(results / "tables/spr.effects.tsv")
    assert list(effects.reader.unique()) == READERS[:6] and "email" in effects
    for name in ("tables/spr.fit.tsv", "tables/spr.fit-levels.contrasts.tsv", "figures/spr.svg"):
        assert secrets_in((results / name).read_text()), name


def test_the_page_holds_only_the_fits_columns_and_says_so(results):
    page = (results / "report.html").read_text()
    columns = embedded(page)["spr.effects.tsv"].partition("\n")[0].split("\t")
    used = {"label", "model", "reader", "rt", "surprisal", "length", "l1", "student", "prolific"}
    assert set(columns) - {"data"} == used
    assert "<code>prolific</code> (relabelled)" in page
    assert "<code>l1</code>" in page and "<code>l1</code> (relabelled)" not in page
    assert "<code>figures/spr.pdf</code> names single readers" in page
    assert str(results.parents[2]) not in page and "the stored model lstm-8" in page
    assert "1 reader whom the study names" in page


@pytest.mark.parametrize("fit", ["spr.fit", "spr.fit-levels", "spr.fit-quoted", "words.people.fit"])
def test_the_pages_script_and_data_give_its_table(results, fit):
    for name, text in embedded((results / "report.html").read_text()).items():
        Path(name).write_text(text)
    assert_repeats(Path(f"{fit}.R"))
    shown, own = (read_table(folder / f"{fit}.tsv") for folder in (Path(), results / "tables"))
    pd.testing.assert_frame_equal(shown[["estimate", "se", "p"]], own[["estimate", "se", "p"]])


def test_the_same_script_runs_on_the_studys_own_table(results):
    assert_repeats(results / "tables/spr.fit.R")


def test_large_data_are_packed_or_left_out(monkeypatch):
    rows = pd.DataFrame({"rt": range(200_000)})
    packed = sharing._packed(rows, Path("rows.tsv"))
    assert pd.read_csv(packed, sep="\t").equals(rows) and packed.suffix == ".gz"
    monkeypatch.setattr(sharing, "_MOST_BYTES", 1000)
    assert sharing._packed(rows, Path("rows.tsv")) is None


def test_readers_who_are_called_by_numbers_leave_other_numbers_alone():
    disguise = Disguise()
    disguise.add(pd.Series(["2", "1", "12"], name="reader"))
    for text, expected in {
        "rt ~ I(list == '1') + (1 | reader)": "rt ~ I(list == '1') + (1 | reader)",
        "rt ~ I(x^2) + I(reader != 12)": "rt ~ I(x^2) + I(reader != 'anon3')",
        "reader12:I(x^2); reader=1": "readeranon3:I(x^2); reader=anon2",
        "`reader` is always '2' here; 12 rows": "`reader` is always 'anon1' here; 12 rows",
    }.items():
        assert disguise.sentence(text) == expected


def test_numbers_of_every_form_stay_numbers_in_a_table_that_is_copied_as_text():
    table = pd.DataFrame({"estimate": [-8.2e-05, -1.5, -3e12, -float("inf")], "word": "-1e5+A1"})
    write_table(Path("fit.tsv"), table)
    write_table(Path("copy.tsv"), read_table(Path("fit.tsv"), as_text=True))
    assert Path("copy.tsv").read_text() == Path("fit.tsv").read_text()
    assert "'-1e5+A1" in Path("copy.tsv").read_text()
    pd.testing.assert_frame_equal(read_table(Path("copy.tsv")), table, check_dtype=False)
