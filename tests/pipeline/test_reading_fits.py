"""A table or figure of reading times says what was fitted, and when that cannot be trusted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.figures.units import coefficient_unit
from support.helpers import run_study
from support.reading_studies import planted, reading_study
from support.study_tables import figure_table, table


def zeros_and_ones(rows):
    return (rows.noise > 0.5).astype(int)


def test_a_rate_of_zero_is_warned_of(tiny_model):
    run_study(reading_study(tiny_model, planted, rate=0))
    assert "surprisal and adaptive are collinear (r = 1.00)" in table("fit").warning[0]


def test_labels_come_from_the_formula_that_was_fitted(tiny_model):
    run_study(reading_study(tiny_model, planted, fit={"formula": "rt ~ rating + (1 | reader)"}))
    drawn = figure_table()
    assert "with adaptive surprisal" not in set(drawn.fit)
    assert list(drawn.query("fit == 'main fit'").term) == ["rating"]


def test_a_measure_of_zeros_and_ones_keeps_its_zeros(tiny_model):
    study = reading_study(tiny_model, zeros_and_ones, adapt=False)
    run_study(study)
    assert 0.2 < table("effects").rt.mean() < 0.4
    logistic_fit = table("fit").iloc[0]
    assert "binomial" in logistic_fit.method
    assert coefficient_unit(logistic_fit) == "log odds"

    study["experiments"]["it"]["fit"] = {"family": "gaussian"}
    run_study(study)
    linear_fit = table("fit").iloc[0]
    assert "the model is linear" in linear_fit.warning
    assert coefficient_unit(linear_fit) == "share of 1s"


@pytest.mark.parametrize(("model_count", "is_crowded"), [(8, False), (9, True)])
def test_too_many_models_for_colours_get_a_row_each(tiny_model, model_count, is_crowded, caplog):
    study = reading_study(tiny_model, planted, adapt=False)
    study["models"]["cut"] = {"like": "one", "memory": list(range(1, model_count))}
    study["experiments"]["it"]["models"] = ["one", "cut"]
    run_study(study)
    path = Path("results/study/figures/it.tsv")
    drawn = pd.read_csv(path, sep="\t")
    fit = table("fit")
    terms = {"surprisal"} if is_crowded else set(fit.term) - {"(Intercept)"}
    assert sorted(drawn.estimate) == sorted(fit.estimate[fit.term.isin(terms)])
    caption = path.with_suffix(".txt").read_text()
    assert ("own terms" in caption) == is_crowded
    assert "do not fit" not in caplog.text


def test_readers_can_be_grouped_by_a_column_that_a_fits_table_has_too(tiny_model):
    study = reading_study(tiny_model, planted, adapt=False, groups="family")
    times = pd.read_csv("times.csv")
    times["family"] = np.where(times.reader < "c", "germanic", "romance")
    times.to_csv("times.csv", index=False)
    run_study(study)
    assert set(table("fit").family) == {"gaussian"}
    assert set(figure_table().by_family) == {"germanic", "romance"}
