"""The examples of the page on sheets run, with a small model in place of the one that they name."""

import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.cli.app import main
from support.helpers import ROOT, contrast_scoring, run_study
from support.pretrained_models import save_random_model, tokenizer_of

PAGE = (ROOT / "docs/how-to/score-a-sheet.md").read_text()
MODEL = "distilbert/distilgpt2"


def blocks_in(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


@pytest.fixture
def items():
    """Write the files and the model that the page names, and return its first table."""
    header, _, *rows = re.search(r"(?m)(^\|.*\n)+", PAGE)[0].replace(" | ", "|").splitlines()
    lines = [line.strip("| ") for line in [header, *rows]]
    table = pd.read_csv(io.StringIO("\n".join(lines)), sep="|")
    table.to_excel("items.xlsx", index=False)
    Path("frames.txt").write_text("My favourite Mexican food is\n")
    Path("primes.txt").write_text("The king bought the lamp.\n")
    save_random_model(tokenizer_of(eos_token="</s>"), tie_word_embeddings=False)
    return table


def test_the_commands_and_python_give_the_same_numbers(items):
    for block in blocks_in("sh"):
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(block.replace(MODEL, "model"))[1:])
    (code,) = blocks_in("python")
    variables = {}
    exec(code.replace(MODEL, "model"), variables)
    scored = pd.read_excel("scored.xlsx")
    primed = pd.read_excel("primed.xlsx")
    pd.testing.assert_frame_equal(scored[list(items)], items)
    np.testing.assert_allclose(scored.surprisal, variables["scored"].surprisal, atol=1e-4)
    np.testing.assert_allclose(primed.surprisal, variables["scored"].primed, atol=1e-4)
    assert not np.allclose(primed.surprisal, scored.surprisal, atol=1e-3)
    assert len(pd.read_excel("words.xlsx")) == 6


def test_a_study_gives_a_target_the_same_surprisal(items):
    items["context"] = ["It was late.", "It was late.", "", ""]
    items.to_csv("items.csv", index=False)
    stimuli = {"path": "items.csv", "target": "target"}
    contrast = {"type": "contrast", "models": "m", "stimuli": stimuli, "effect": "odd - expected"}
    study = {"name": "s", "models": {"m": {"huggingface": "model"}}, "experiments": {"c": contrast}}
    job = contrast_scoring(run_study(study, "download", "score"))
    in_study = pd.read_csv(job.spec.outputs[0], sep="\t")
    scored = api.score(api.load_huggingface("model"), "items.csv", measures="surprisal")
    np.testing.assert_allclose(scored.surprisal, in_study.surprisal, atol=1e-4)


def test_r_calls_the_command(tiny_model, monkeypatch):
    code = blocks_in("r")[-1].replace(f"hf:{MODEL}", str(tiny_model))
    Path("use.R").write_text(f"{code}\nwrite.csv(scored, 'scored.csv')")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["Rscript", "--vanilla", "use.R"], check=True)
    scored = pd.read_csv("scored.csv")
    expected = api.score(api.load_model(tiny_model), scored.sentence, measures="surprisal")
    assert list(scored.word) == ["lamp", "ring"]
    np.testing.assert_allclose(scored.surprisal, expected.surprisal, atol=1e-5)
