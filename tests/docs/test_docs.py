"""The manual: its commands and study files run, its links lead somewhere, and its messages exist.

A comment on the line before a code block says what the tests do with that block:

- `<!-- save FILE -->` and `<!-- append FILE -->` write the block to a file.
- `<!-- planned -->` plans the study and does not run it, since it needs downloads or long training.
- `<!-- not run: why -->` leaves the block alone.

A block without a comment is run, in a copy of the folder in which the tutorial ends.
"""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from simreader.core.tables import read_table
from simreader.runner.plan_study import plan_study
from support.helpers import ROOT, jobs_in, plan_of, run_study, simreader, working_in

README = ROOT / "README.md"
TUTORIAL = ROOT / "docs/tutorial.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES_WITH_EXAMPLES = [README, ROOT / "CHANGELOG.md", *DOCS]
PAGES_WITH_LINKS = [*sorted(ROOT.glob("*.md")), *DOCS]

BLOCK = re.compile(
    r"(?:<!-- (?P<action>save|append|planned|not run)(?::.*| (?P<file>\S+))? -->\n)?"
    r"```(?P<language>\w+)\n(?P<text>(?s:.*?))```"
)


@dataclass(frozen=True)
class Block:
    """A code block of a page. `action` and `file` come from its comment, and can be empty."""

    action: str
    file: str
    language: str
    text: str


@dataclass(frozen=True)
class FinishedTutorial:
    """The folder in which the tutorial ends, and what its last command printed."""

    folder: Path
    last_output: str


def blocks_of(page):
    """Return a page's code blocks, in order."""
    return [Block(**match.groupdict("")) for match in BLOCK.finditer(page.read_text())]


def examples_in(language):
    """Return a test case for each block in this language that is run or planned on its own."""
    cases = []
    for page in PAGES_WITH_EXAMPLES:
        # The fixture `tutorial` runs the tutorial's unmarked blocks, since they build on each other.
        actions = ["planned"] if page == TUTORIAL else ["planned", ""]
        for number, block in enumerate(blocks_of(page), start=1):
            if block.language == language and block.action in actions:
                cases.append(pytest.param(block, id=f"{page.stem}-{number}"))
    return cases


def load_yaml(source):
    """Return the contents of a YAML file, or of a string of YAML."""
    return YAML(typ="safe").load(source)


def merged(study, addition):
    """Return the study with the keys of `addition` added at every depth."""
    if not (isinstance(study, dict) and isinstance(addition, dict)):
        return addition
    return study | {key: merged(study.get(key), setting) for key, setting in addition.items()}


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """Follow the tutorial, and then add the files that the other pages take for granted."""
    with working_in(tmp_path_factory.mktemp("mijn études")), pytest.MonkeyPatch.context() as patch:
        for block in blocks_of(TUTORIAL):
            if block.action == "save":
                Path(block.file).write_text(block.text)
            elif block.action == "append":
                with Path(block.file).open("a") as file:
                    file.write(block.text)
            elif block.language == "sh" and not block.action:
                last_output = run_commands(block.text, patch)
        write_items_and_times()
        write_placeholders()
        save_marked_blocks()
        stored_model = next(Path().glob("results/models/*"))
        shutil.copytree(stored_model, "earlier-study/lstm-64-en100-seed1-3fa9c2e1")
        return FinishedTutorial(folder=Path.cwd(), last_output=last_output)


def run_commands(script, patch):
    """Run lines of `cd` and `simreader`, and return what the last `simreader` command printed."""
    output = ""
    for line in script.splitlines():
        program, *arguments = shlex.split(line)
        assert program in ("cd", "simreader")
        if program == "cd":
            patch.chdir(*arguments)
        else:
            output = simreader(*arguments).stdout
    return output


def write_items_and_times():
    """Write a workbook of the tutorial's items, and simulated reading times for those items."""
    items = pd.read_csv("items.csv")
    renamed = items.rename(columns={"item": "Item no", "sentence": "Zin"})
    renamed.to_excel("items.xlsx", sheet_name="Exp 1", index=False)

    sentences = items.query("condition == 'control'").replace(r"[][]", "", regex=True)
    sentences[["item", "sentence"]].to_csv("sentences.csv", index=False)

    words = sentences[["item"]].merge(pd.DataFrame({"position": range(1, 7)}), how="cross")
    readers = pd.DataFrame({"Subj": list("abcd")})
    generator = np.random.default_rng(0)
    for name, timed in {"trials.csv": items[["item", "condition"]], "spr.csv": words}.items():
        trials = timed.merge(readers, how="cross")
        trials["RT"] = generator.integers(200, 600, len(trials))
        trials.to_csv(name, index=False)


def write_placeholders():
    """Write the texts, models, rules and plugin that the pages name as the user's own."""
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


def save_marked_blocks():
    """Write the blocks that are marked `save` on pages other than the tutorial."""
    for page in PAGES_WITH_EXAMPLES:
        if page == TUTORIAL:
            continue
        for block in blocks_of(page):
            if block.action == "save":
                Path(block.file).write_text(block.text)


@pytest.fixture
def tutorial_copy(tutorial):
    """Copy the finished tutorial into the test's folder, where the test can change it."""
    shutil.copytree(tutorial.folder, ".", dirs_exist_ok=True)


def test_the_tutorial_gives_what_it_says(tutorial, tutorial_copy):
    for path in re.findall(r"`(results/\S+\.\w+)`", TUTORIAL.read_text()):
        assert Path(path).exists()

    jobs = jobs_in(tutorial.last_output)
    assert "train" not in jobs
    assert jobs["effects"] == 1

    tables = Path("results/my-study/tables")
    assert list(read_table(tables / "order.dropped.tsv").what) == ["item 7"]
    assert read_table(tables / "order.fit.tsv").ci_low[0] > 0
    assert read_table(tables / "cognates.competence.tsv").learned.all()
    assert list(read_table(tables / "cognates.fit.tsv").ci_low > 0) == [False, True]


@pytest.mark.parametrize("block", examples_in("yaml"))
def test_each_piece_of_a_study_works_in_the_tutorials(tutorial_copy, block):
    piece = load_yaml(block.text)
    is_whole_study = "name" in piece
    study = piece if is_whole_study else merged(load_yaml(Path("config.yaml")), piece)
    assert plan_of(study).of_step("report")
    if block.action != "planned":
        report = Path("results/my-study/report.html")
        before = report.read_text()
        run_study(study)
        assert report.read_text() != before


def test_the_readmes_study_runs_on_real_text_with_fewer_sentences(mirror):
    written = next(block.text for block in blocks_of(README) if block.language == "yaml")
    assert len(written.splitlines()) < 25
    assert "<<" not in written

    study = load_yaml(written.replace("48000", "3000").replace("size: 64", "size: 8"))
    study["experiments"]["cognates"]["unknown"] = "keep"
    study["models"]["readers"]["seed"] = [1, 2]
    for text in study["texts"].values():
        text["vocabulary"] = 300
    run_study(study)
    assert read_table(Path("results/first/tables/cognates.fit.tsv")).estimate.notna().all()


@pytest.mark.parametrize("block", examples_in("sh"))
def test_each_command_runs(tutorial_copy, block):
    """The project's own studies are only planned here. `test_demo.py` runs the demo."""
    for line in block.text.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "simreader":
            assert simreader(*arguments).stdout
        elif arguments != ["test"]:
            assert program == "./run"
            assert not arguments or arguments[0] == "--configfile"
            study_file = arguments[1] if arguments else "config.yaml"
            assert plan_study(ROOT / study_file).of_step("report")


@pytest.mark.parametrize("block", examples_in("python"))
def test_each_piece_of_python_runs(tutorial_copy, block):
    variables = {}
    exec(block.text, variables)
    assert len(variables["plain"]) == len(variables["adapted"]) == 5


def anchors_of(page):
    """Return the anchors that GitHub makes from a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES_WITH_LINKS, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            assert anchor in anchors_of(target), link


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    linked = {index.parent / path for path in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(DOCS) - linked == {index}


def test_the_common_errors_are_ones_that_simreader_gives():
    source = ROOT / "workflow_scripts"
    code = "".join(path.read_text() for path in [*source.rglob("*.py"), *source.rglob("*.R")])
    messages = re.findall(r"(?m)^\| `(.*?)` \|", (ROOT / "docs/reference/errors.md").read_text())
    assert len(messages) > 15
    assert [message for message in messages if message not in code] == []
