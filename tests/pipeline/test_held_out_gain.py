"""The ranking of models by how much they add to the controls of reading times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.demo import items as toy_items
from support.helpers import adaptive_study, run_study
from support.reading_studies import planted, reading_study
from support.study_tables import table


@pytest.mark.parametrize("truth", ["one", "other"])
def test_the_comparison_picks_the_model_that_the_readers_were_simulated_from(
    story_model, tiny_model, truth
):
    folders, text = (
        {"one": story_model, "other": tiny_model},
        pd.DataFrame(toy_items.generate_rows("demo-stories")),
    )
    words = api.score(api.load_model(folders[truth]), text.sentence)
    words["item"] = text["item"].to_numpy()[words.sentence - 1]
    words["position"] = words.groupby("item").cumcount() + 1
    chance = np.random.default_rng(0)
    simulated = (
        words.assign(
            reader=r, rt=300 + 40 * r + 8 * words.surprisal + chance.normal(0, 30, len(words))
        )
        for r in range(4)
    )
    pd.concat(simulated)[["reader", "item", "position", "rt"]].to_csv("times.csv", index=False)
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
    rival = ranking.query("label != @truth").iloc[0]
    assert rival.behind_best > 2 * rival.behind_best_se
    rows = table("effects").groupby("label").rt.agg(tuple)
    assert rows["one"] == rows["other"]


def test_the_gain_is_over_the_studys_own_controls(tiny_model):
    run_study(reading_study(tiny_model, planted, adapt=False))
    first = table("comparison").iloc[0]
    assert (first.verdict, first.gain > 0) == ("best", True)
    assert "adaptive" not in table("effects")
    # `copy` holds all that surprisal knows, so nothing is left to gain.
    formula = "rt ~ surprisal + copy + (1 | reader)"
    run_study(reading_study(tiny_model, planted, adapt=False, fit={"formula": formula}))
    second = table("comparison").iloc[0]
    assert (second.controls, second.verdict) == ("rt ~ copy", "no better than the controls")
    assert np.isnan(second.behind_best)
    assert "surprisal and copy are collinear" in table("fit").warning[0]
    assert "collinear" in Path("results/study/report.html").read_text()
