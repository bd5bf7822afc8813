"""The manual: its commands and study files run, its links lead somewhere, and its messages exist.

A comment before a block says what to do with it: `save FILE`, `append FILE`, `planned` (it names
downloads or hours of training, so is only planned), or `not run: why`.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from simreader.core.tables import read_table
from simreader.runner.plan_study import plan_study
from support.helpers import ROOT, jobs_in, plan_of, run_study, simreader, working_in

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"(?:<!-- (save|append|planned|not run)(?::.*| (\S+))? -->\n)?```(\w+)\n((?s:.*?))```"
)


def blocks(*languages):
    found = ((page, *each) for page in PAGES for each in BLOCK.findall(page.read_text()))
    return [
        pytest.param(action, text, id=f"{page.stem}-{n}")
        for n, (page, action, _, language, text) in enumerate(found)
        if language in languages
        and action in ("", "planned")
        and (action or page.stem != "tutorial")
    ]


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial ends, and the output of its last command."""
    with working_in(tmp_path_factory.mktemp("mijn études")), pytest.MonkeyPatch.context() as patch:
        for action, name, language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
            if action in ("save", "append"):
                with Path(name).open(action[0].replace("s", "w")) as file:
                    file.write(text)
            for line in text.splitlines() if language == "sh" and not action else ():
                program, *arguments = shlex.split(line)
                assert program in ("cd", "simreader")
                if program == "cd":
                    patch.chdir(*arguments)
                else:
                    output = simreader(*arguments).stdout
        write_the_readers_files()
        return Path.cwd(), output


def write_the_readers_files():
    """Those that the pages suppose their reader to have. The times are simulated."""
    items, chance = pd.read_csv("items.csv"), np.random.default_rng(0)
    named = items.rename(columns={"item": "Item no", "sentence": "Zin"})
    named.to_excel("items.xlsx", sheet_name="Exp 1", index=False)
    text = items.query("condition == 'control'").replace(r"[][]", "", regex=True)
    text[["item", "sentence"]].to_csv("sentences.csv", index=False)
    words = text[["item"]].merge(pd.DataFrame({"position": range(1, 7)}), "cross")
    for name, rows in {"trials.csv": items[["item", "condition"]], "spr.csv": words}.items():
        trials = rows.merge(pd.DataFrame({"Subj": list("abcd")}), "cross")
        trials.assign(RT=chance.integers(200, 600, len(trials))).to_csv(name, index=False)
    for name in (
        "story.txt",
        "my-dutch-texts/1.txt",
        "korean/1.txt",
        "textbooks/7/1.txt",
        "textbooks/8/1.txt",
        "vocab.txt",
        "model.pt",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("The king bought the lamp.\n")
    Path("my-pairs.csv").write_text("sentence_good,sentence_bad\nHe left.,He leave.\n")
    Path("mine.smk").touch()
    shutil.copytree(ROOT / "docs/examples/length", "kinds/length")
    shutil.copytree(
        next(Path().glob("results/models/*")), "earlier-study/lstm-64-en100-seed1-3fa9c2e1"
    )
    for page in (each for each in PAGES if each.stem != "tutorial"):
        for _, name, _, content in (b for b in BLOCK.findall(page.read_text()) if b[0] == "save"):
            Path(name).write_text(content)


@pytest.fixture
def own_copy(tutorial):
    shutil.copytree(tutorial[0], ".", dirs_exist_ok=True)


def test_the_tutorial_gives_what_it_says(tutorial, own_copy):
    for path in re.findall(r"`(results/\S+\.\w+)`", (ROOT / "docs/tutorial.md").read_text()):
        assert Path(path).exists()
    assert "train" not in jobs_in(tutorial[1]) and jobs_in(tutorial[1])["effects"] == 1
    assert list(read_table(Path("results/my-study/tables/order.dropped.tsv")).what) == ["item 7"]
    assert read_table(Path("results/my-study/tables/order.fit.tsv")).ci_low[0] > 0
    assert read_table(Path("results/my-study/tables/cognates.competence.tsv")).learned.all()
    cognates = read_table(Path("results/my-study/tables/cognates.fit.tsv"))
    assert list(cognates.ci_low > 0) == [False, True]


def merged(study, more):
    if not (isinstance(study, dict) and isinstance(more, dict)):
        return more
    return study | {key: merged(study.get(key), each) for key, each in more.items()}


@pytest.mark.parametrize(("action", "text"), blocks("yaml"))
def test_each_piece_of_a_study_works_in_the_tutorials(own_copy, action, text):
    study, piece = (YAML(typ="safe").load(each) for each in (Path("config.yaml"), text))
    study = piece if "name" in piece else merged(study, piece)
    assert plan_of(study).of_step("report")
    if not action:
        before = Path("results/my-study/report.html").read_text()
        run_study(study)
        assert Path("results/my-study/report.html").read_text() != before


def test_the_readmes_study_runs_on_real_text_with_fewer_sentences(mirror):
    text = next(b[3] for b in BLOCK.findall(PAGES[0].read_text()) if b[2] == "yaml")
    assert len(text.splitlines()) < 25 and "<<" not in text
    study = YAML(typ="safe").load(text.replace("48000", "3000").replace("size: 64", "size: 8"))
    study["experiments"]["cognates"]["unknown"] = "keep"
    study["models"]["readers"]["seed"] = [1, 2]
    for text in study["texts"].values():
        text["vocabulary"] = 300
    run_study(study)
    assert read_table(Path("results/first/tables/cognates.fit.tsv")).estimate.notna().all()


@pytest.mark.parametrize(("action", "text"), blocks("sh"))
def test_each_command_runs(own_copy, action, text):
    """The project's own studies are only planned. `test_demo.py` runs the demo."""
    for program, *arguments in (shlex.split(line, comments=True) for line in text.splitlines()):
        if program == "simreader":
            assert simreader(*arguments).stdout
        elif arguments != ["test"]:
            assert program == "./run" and arguments[:1] in ([], ["--configfile"])
            assert plan_study(ROOT / (arguments[1:] or ["config.yaml"])[0]).of_step("report")


@pytest.mark.parametrize(("action", "text"), blocks("python"))
def test_each_piece_of_python_runs(own_copy, action, text):
    exec(text, made := {})
    assert len(made["plain"]) == len(made["adapted"]) == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, (
            link
        )


def test_the_common_errors_are_ones_that_simreader_gives():
    code = "".join(
        path.read_text()
        for path in (ROOT / "workflow_scripts").rglob("*.[pR]*")
        if path.suffix in (".py", ".R")
    )
    quoted = re.findall(r"(?m)^\| `(.*?)` \|", (ROOT / "docs/reference/errors.md").read_text())
    assert len(quoted) > 15 and not [each for each in quoted if each not in code]
