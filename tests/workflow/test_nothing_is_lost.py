"""After any running, editing, renaming, importing and pruning, the user's files are all there.

And every model that is kept still scores. `./run test -m slow` has more and longer histories, some
of them through Snakemake.
"""

import math
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest
import safetensors.torch
import torch

from simreader import api
from simreader.core import SimreaderError, keeping
from simreader.core.model_specs import RECORD, WEIGHTS
from simreader.models.export import export_model
from simreader.models.importing.convert import import_model
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.runner.pruning import prune_models
from simreader.runner.step import run_job
from simreader.runner.study_folder import remove_leftovers
from support.helpers import ITEMS, simreader, write_study

STUDY = Path("config.yaml")
NAMES = [
    "notes.txt", ".Rhistory", "curve.tsv", "words.effects.tex", "other.effects.tsv",
    "checkpoint-best.safetensors", "kept/words.effects.tsv",
]  # fmt: skip


def in_process(is_forced):
    """Take the decisions of a run up to the tables of effects, without the cost of starting each job."""
    plan = plan_study(STUDY)
    freshness = Freshness(plan, lambda job: is_forced)
    remove_leftovers(plan)
    for job in freshness.pending(plan.of_step("train", "import", "effects")):
        run_job(plan, job)


def by_snakemake(is_forced):
    commands = [["--delete-all-output"], ["--forceall"]] if is_forced else [[]]
    for options in commands:
        done = simreader("run", *options, "--cores", "1", check=False)
        assert "Traceback" not in done.stdout, done.stdout
    if done.returncode:
        raise SimreaderError(done.stdout)


def files():
    paths = (Path(folder, name) for folder, _, names in os.walk(".") for name in names)
    return sorted(
        path for path in paths if not path.is_symlink() and ".snakemake" not in path.parts
    )


def scores(folder):
    try:
        return math.isfinite(api.score(api.load_model(folder), "the king").surprisal.sum())
    except (SimreaderError, OSError):
        return False


def working_models():
    """Return the models that score. What is in `kept` was set aside, and need not be a whole model."""
    folders = (path.parent for path in files() if path.name == RECORD)
    return {folder for folder in folders if keeping.KEPT not in folder.parts and scores(folder)}


class User:
    """A user acts at random, and remembers the content of every file that they have written."""

    def __init__(self, seed, run):
        self.chance = random.Random(seed)
        self.run_study = run
        self.written = {}
        text = {"language": "en", "sources": "demo-english", "sentences": 200, "lowercase": True}
        lstm = {"type": "lstm", "learning_rate": 2, "epochs": 1, "layers": 1, "batch_size": 8}
        self.base = {"corpus": "en", "architecture": "lstm", "size": 4, "seed": 1}
        self.experiment = {"type": "contrast", "models": "short", "stimuli": "items.tsv"}
        self.experiment["effect"] = "control - cognate"
        self.study = {
            "name": "tiny",
            "texts": {"en": text},
            "corpora": {"en": {"mix": {"en": 1}}},
            "architectures": {"lstm": lstm},
            "models": {"base": self.base, "short": {"like": "base", "memory": 2}},
            "experiments": {"words": self.experiment},
            "compute": {"threads": 1},
        }
        Path("items.tsv").write_text(ITEMS)
        write_study(self.study)

    def pick(self, paths):
        return self.chance.choice(sorted(paths))

    def results(self):
        """Return the files that a user may edit. Logs and hidden files are simreader's bookkeeping."""
        shown = (path for path in files() if not any(part[0] == "." for part in path.parts))
        return [path for path in shown if path.parts[0] == "results" and path.parts[1] != "logs"]

    def save(self, path, content):
        self.written.pop(path.read_bytes() if path.exists() else None, None)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        self.written[content] = str(path)
        return path

    # What the user does by hand

    def edit_file(self):
        """Draw a folder and then a file in it, so that the few tables are often hit too."""
        folder = self.pick({path.parts[1] for path in self.results()})
        path = self.pick(path for path in self.results() if path.parts[1] == folder)
        content = path.read_bytes()
        if path.suffix == ".safetensors":  # another value in the last tensor
            return self.save(path, content[:-4] + self.chance.randbytes(2) + content[-2:])
        blank = bytes(self.chance.choices(b" \n", k=32))  # which leaves JSON valid
        return self.save(path, blank + content)

    def add_file(self):
        path = self.pick({path.parent for path in self.results()}) / self.pick(NAMES)
        return self.save(path, self.chance.randbytes(16))

    def edit_study(self):
        if self.chance.random() < 0.5:
            self.base["size"] = self.pick({4, 5, 6} - {self.base["size"]})
        else:
            name = self.pick({"words", "other"} - set(self.study["experiments"]))
            self.study["experiments"] = {name: self.experiment}
        write_study(self.study)

    def rename(self):
        folder = self.pick([Path("results/tiny"), *Path("results/models").glob("lstm*")])
        name = f"mine{self.chance.randrange(10**6)}"
        if folder.exists():
            folder.rename(folder.with_name(name))
        return folder

    # What the user asks of simreader. Each returns the models that it is right to lose.

    def run(self):
        try:
            self.run_study(is_forced=self.chance.random() < 0.3)
        except SimreaderError as error:
            assert "is not the file that training wrote" in str(error)
            return set()
        models = plan_study(STUDY).of_step("train", "import")
        assert all(scores(Path(job.folder)) for job in models), "a model of the study is broken"
        return set()

    def prune(self):
        """Prune for the user's own study, or for one that names a model, if possible a twin."""
        study = STUDY
        spared = {Path(job.folder or "") for job in plan_study(STUDY).jobs.values()}
        if (models := working_models()) and self.chance.random() < 0.5:
            twins = {folder for folder in models if (folder / WEIGHTS).is_symlink()}
            spared = {self.pick(twins or models)}
            second = {"name": "second", "models": {"it": {"folder": str(*spared)}}}
            study = write_study(second, "second.yaml")
        prune_models([study], confirm=None)
        remaining = Path("results/models").glob("lstm*")
        not_renamed = {folder for folder in models if folder.name.startswith("lstm")}
        return not_renamed - spared - set(remaining)

    def bring_a_model(self):
        """Import another tool's model, which has its weights under our own file name."""
        folder = Path(self.pick(["theirs", "results/models/theirs"]))
        generator = torch.Generator().manual_seed(self.chance.randrange(10**6))
        shapes = {"encoder.weight": (3, 2), "decoder.weight": (3, 2), "decoder.bias": (3,)}
        shapes |= {f"rnn.weight_{part}_l0": (8, 2) for part in ("ih", "hh")}
        shapes |= {f"rnn.bias_{part}_l0": (8,) for part in ("ih", "hh")}
        tensors = {name: torch.randn(shape, generator=generator) for name, shape in shapes.items()}
        weights = self.save(folder / "weights.safetensors", safetensors.torch.save(tensors))
        Path("vocab.txt").write_text("<eos>\n<unk>\nthe\n")
        with suppress(SimreaderError):
            import_model(weights, Path("vocab.txt"), self.pick([folder, folder / "ours"]))
        return set()

    def export(self):
        if models := working_models():
            model = min(models)
            archive = self.pick([model / "model.zip", *self.results()[:1]])
            with suppress(SimreaderError):
                export_model(model, archive, None)
                self.written[archive.read_bytes()] = str(archive)
        return set()


def live_through(seed, rounds, run=in_process):
    user = User(seed, run)
    story = []
    user.run()
    by_hand = [user.edit_file, user.add_file, user.edit_study] * 2 + [user.rename]
    commands = [user.run, user.prune] * 2 + [user.bring_a_model, user.export]
    for _ in range(rounds):
        story += [(act.__name__, act()) for act in user.chance.choices(by_hand, k=2)]
        command = user.chance.choice(commands)
        before = working_models()
        story.append(command.__name__)
        before -= command()
        present = {path.read_bytes() for path in files()}
        lost = [path for content, path in user.written.items() if content not in present]
        assert not lost, f"a file is lost: {lost} after {story}"
        broken = [folder for folder in before if not scores(folder)]
        assert not broken, f"a model is broken: {broken} after {story}"


def slow(*arguments):
    return pytest.param(*arguments, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("run", "seed", "rounds"),
    [
        *((in_process, seed, 12) for seed in range(3)),
        *(slow(in_process, seed, 30) for seed in range(3, 15)),
        slow(by_snakemake, 15, 10),
    ],
)
def test_no_history_loses_a_users_file_or_breaks_a_kept_model(run, seed, rounds):
    live_through(seed, rounds, run)


@pytest.mark.parametrize(
    ("module", "name", "stand_in", "harm"),
    [
        (keeping, "is_as_made", os.path.isfile, "a file is lost"),
        (keeping, "require_new", lambda paths: None, "a file is lost"),
        (keeping, "reached_through", lambda path: {path.absolute()}, "a model is broken"),
    ],
    ids=["made and unchanged", "only new files", "needed by a kept model"],
)
def test_the_histories_notice_when_a_part_of_the_rule_is_switched_off(
    module, name, stand_in, harm, monkeypatch, tmp_path
):
    monkeypatch.setattr(module, name, stand_in)
    with pytest.raises(AssertionError, match=harm):
        for seed in range(12):  # the first that does harm ends this
            (tmp_path / str(seed)).mkdir()
            monkeypatch.chdir(tmp_path / str(seed))
            live_through(seed, 12)
