"""Whatever was edited, deleted, damaged or forced before, a run gives the results of a fresh one.

`./run test -m slow` has more and longer histories.
"""

import os
import random
import shutil
from pathlib import Path

import pytest

from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.runner.step import run_job
from simreader.runner.study_folder import remove_leftovers
from support.helpers import ITEMS, run_study, simreader, tiny_study, working_in, write_study


class History:
    """A history makes random changes to a study, its items and its results."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.study = tiny_study()
        self.forced = None
        self.study["compute"] = {"threads": 1}
        self.study["models"]["grid"]["architecture"] = "lstm"
        self.study["architectures"]["lstm"] |= {"epochs": 1, "layers": 1}
        self.experiment = self.study["experiments"]["cognates"]
        self.experiment["stimuli"] = "items.tsv"
        Path("items.tsv").write_text(ITEMS)

    def change(self):
        ways = [self.edit] * 4 + [self.delete, self.cut] * 2
        way = self.chance.choice([*ways, self.force, self.touch, self.copy_back, self.forget])
        return way.__name__, way()

    def edit(self):
        pick = self.chance.choice
        experiment = self.experiment
        place, key, values = pick(
            [
                (self.study["architectures"]["lstm"], "learning_rate", [5, 2]),
                (self.study["models"]["grid"], "seed", [[1], [2], [1, 2]]),
                (self.study["corpora"]["both"], "seed", [1, 2]),
                (experiment, "effect", ["control - cognate", "cognate - control"]),
                (experiment, "title", ["One", "Another"]),
                (experiment, "fits", [{}, {"extra": {"formula": "effect ~ 1"}}]),
                (experiment, "frequency", [True, False]),
                (self.study, "experiments", [{"cognates": experiment}, {"words": experiment}]),
                (None, "items", [ITEMS, ITEMS.replace("baker", "singer")]),
            ]
        )
        if place is None:
            Path("items.tsv").write_text(pick(values))
        else:
            place[key] = pick([value for value in values if value != place.get(key)])
        return key

    def product(self, wanted):
        """Draw a folder and then a path in it, so that the few large files are often hit too."""
        folders = [
            folder for folder in sorted(Path("results").glob("[!.l]*")) if any(folder.rglob("*"))
        ]
        paths = sorted(self.chance.choice(folders).rglob("*")) if folders else []
        paths = [path for path in paths if wanted(path) and not path.name.endswith("lock")]
        return self.chance.choice(paths) if paths else None

    def delete(self):
        path = self.product(Path.exists)
        if path and path.is_dir():
            shutil.rmtree(path)
        elif path:
            path.unlink()
        return path

    def cut(self):
        if path := self.product(Path.is_file):
            content = path.read_bytes()
            path.unlink()
            path.write_bytes(content[: self.chance.randrange(max(1, len(content) - 2))])
        return path

    def force(self):
        self.forced = self.chance.choice(["text", "corpus", "train", "score", "summary_models"])
        return self.forced

    def touch(self):
        for path in sorted(Path().rglob("*")):
            os.utime(path, (self.chance.uniform(1e9, 2.1e9),) * 2)

    def copy_back(self):
        if Path("../kept").exists():
            shutil.copytree("../kept", "results", dirs_exist_ok=True)
        else:
            shutil.copytree("results", "../kept")

    def forget(self):
        shutil.rmtree(".snakemake", ignore_errors=True)


def by_snakemake(forced):
    simreader("run", *(["--forcerun", forced] if forced else []))


def in_process(forced):
    """Take the same decisions, without the cost of starting each job."""
    plan = plan_study(Path("config.yaml"))
    jobs = Freshness(plan, lambda job: job.rule == forced).pending()
    remove_leftovers(plan)
    for job in jobs:
        run_job(plan, job)


def results():
    paths = (path for path in Path("results/tiny").rglob("*") if "/." not in str(path))
    paths = (path for path in paths if path.is_file() and path.parent.name != "kept")
    return {str(path): path.read_bytes() for path in paths}


def slow(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("run", "seed", "rounds"),
    [
        (by_snakemake, 0, 3),
        (in_process, 1, 10),
        *(slow(by_snakemake, seed, 8) for seed in range(2, 5)),
        *(slow(in_process, seed, 25) for seed in range(5, 9)),
    ],
)
def test_after_any_history_the_results_are_those_of_a_fresh_run(run, seed, rounds, monkeypatch):
    Path("study").mkdir()
    monkeypatch.chdir("study")
    history = History(seed)
    story = []
    fresh = {}
    run_study(history.study)
    for number in range(rounds):
        history.forced = None
        story.append([history.change() for _ in range(3)])
        inputs = write_study(history.study).read_text(), Path("items.tsv").read_text()
        run(history.forced)
        if inputs not in fresh:
            Path(f"../{number}").mkdir()
            with working_in(f"../{number}"):
                Path("items.tsv").write_text(inputs[1])
                run_study(history.study)
                fresh[inputs] = results()
        actual = results()
        expected = fresh[inputs]
        differing = [name for name in actual | expected if actual.get(name) != expected.get(name)]
        assert not differing, story
        assert not Freshness(plan_study(Path("config.yaml"))).pending(), story
