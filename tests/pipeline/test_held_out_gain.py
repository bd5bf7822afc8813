"""The ranking of models by their held-out ΔLogLik over the controls of reading times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.demo.items import generate_rows
from support.helpers import adaptive_study, run_study
from support.reading_studies import planted, reading_study
from support.study_tables import table


def simulate_readers(model_folder):
    """Return four readers' times on the demo's stories, which follow this model's surprisal."""
    text = pd.DataFrame(generate_rows("demo-stories"))
    words = api.score(api.load_model(model_folder), text.sentence)
    words["item"] = text["item"].to_numpy()[words.sentence - 1]
    words["position"] = words.groupby("item").cumcount() + 1
    random = np.random.default_rng(0)
    tables = []
    for reader in range(4):
        times = 300 + 40 * reader + 8 * words.surprisal + random.normal(0, 30, len(words))
        tables.append(words.assign(reader=reader, rt=times))
    return pd.concat(tables)[["reader", "item", "position", "rt"]]


@pytest.mark.parametrize("truth", ["one", "other"])
def test_the_comparison_picks_the_model_that_the_readers_were_simulated_from(
    story_model, tiny_model, truth
):
    folders = {"one": story_model, "other": tiny_model}
    simulate_readers(folders[truth]).to_csv("times.csv", index=False)
    study = adaptive_study(
        None,
        type="reading_times",
        text="demo-stories",
        times="times.csv",
        rate=2,
        context="sentence",
        frequency=False,
        spillover=0,
        random_slopes=False,
    )
    study["models"] = {name: {"folder": str(folder)} for name, folder in folders.items()}
    study["experiments"]["it"]["models"] = list(folders)
    run_study(study)
    ranking = table("comparison")
    assert ranking[["label", "predictor"]].iloc[0].tolist() == [truth, "surprisal"]
    rival = ranking[ranking.label != truth].iloc[0]
    assert rival.behind_best > 2 * rival.behind_best_se
    fitted_times = table("effects").groupby("label").rt.agg(tuple)
    assert fitted_times["one"] == fitted_times["other"]


def test_delta_loglik_is_over_the_studys_own_controls(tiny_model):
    run_study(reading_study(tiny_model, planted, adapt=False))
    over_defaults = table("comparison").iloc[0]
    assert over_defaults.verdict == "best"
    assert over_defaults.gain > 0
    assert "adaptive" not in table("effects")

    # `copy` holds all that surprisal knows, so nothing is left to gain.
    formula = "rt ~ surprisal + copy + (1 | reader)"
    run_study(reading_study(tiny_model, planted, adapt=False, fit={"formula": formula}))
    over_copy = table("comparison").iloc[0]
    assert over_copy.controls == "rt ~ copy"
    assert over_copy.verdict == "no better than the controls"
    assert np.isnan(over_copy.behind_best)
    assert "surprisal and copy are collinear" in table("fit").warning[0]
    assert "collinear" in Path("results/study/report.html").read_text()
