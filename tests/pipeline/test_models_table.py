"""What a study's summary says of its models."""

import shutil
from pathlib import Path

from simreader.core.tables import read_table
from simreader.runner.plan_study import plan_study
from support.helpers import ROOT, run_study, tiny_study


def test_a_stored_model_keeps_its_corpus_architecture_and_seed(tiny_model):
    shutil.copytree(tiny_model, "kept")
    study = tiny_study(name="study", experiments={}, models={"old": {"folder": "kept"}})
    run_study(study)
    (row,) = read_table(Path("results/study/tables/models.tsv")).itertuples()
    assert (row.corpus[:9], row.architecture, str(row.seed)) in {
        ("nl50-en50", "lstm", "1"),
        ("both", "lstm", "1"),
    }


def models_of_study(name):
    (summary,) = plan_study(ROOT / f"studies/{name}.yaml").of_step("summary")
    return summary.spec.models


def test_a_part_of_the_pilot_trains_the_same_models_alone():
    part = {model.folder for model in models_of_study("pilot-roslund")}
    assert len(part) == 45
    assert part < {model.folder for model in models_of_study("pilot")}
