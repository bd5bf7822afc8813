"""A table or figure of reading times says what was fitted, and when that cannot be trusted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.figures.units import coefficient_unit
from support.helpers import run_study
from support.reading_studies import planted, reading_study
from support.study_tables import figure_table, table


def test_a_rate_of_zero_is_warned_of(tiny_model):
    run_study(reading_study(tiny_model, planted, rate=0))
    assert "surprisal and adaptive are collinear (r = 1.00)" in table("fit").warning[0]


def test_labels_come_from_the_formula_that_was_fitted(tiny_model):
    run_study(reading_study(tiny_model, planted, fit={"formula": "rt ~ rating + (1 | reader)"}))
    assert "with adaptive surprisal" not in set(figure_table().fit)
    assert list(figure_table().query("fit == 'main fit'").term) == ["rating"]


def test_a_measure_of_zeros_and_ones_keeps_its_zeros(tiny_model):
    study = reading_study(tiny_model, lambda rows: (rows.noise > 0.5).astype(int), adapt=False)
    run_study(study)
    assert 0.2 < table("effects").rt.mean() < 0.4
    assert "binomial" in table("fit").method[0]
    assert coefficient_unit(table("fit").iloc[0]) == "log odds"
    study["experiments"]["it"]["fit"] = {"family": "gaussian"}
    run_study(study)
    assert "the model is linear" in table("fit").warning[0]
    assert coefficient_unit(table("fit").iloc[0]) == "share of 1s"


@pytest.mark.parametrize("others", [7, 8])
def test_too_many_models_for_colours_get_a_row_each(tiny_model, others, caplog):
    study = reading_study(tiny_model, planted, adapt=False)
    (whole,) = study["models"]
    study["models"]["cut"] = {"like": whole, "memory": list(range(1, others + 1))}
    study["experiments"]["it"]["models"] = [whole, "cut"]
    run_study(study)
    (path,) = Path().glob("results/*/figures/it.tsv")
    drawn, fit = pd.read_csv(path, sep="\t"), table("fit")
    terms = {"surprisal"} if others == 8 else set(fit.term) - {"(Intercept)"}
    assert list(drawn.estimate.sort_values()) == sorted(fit.estimate[fit.term.isin(terms)])
    assert ("own terms" in path.with_suffix(".txt").read_text()) == (others == 8)
    assert "do not fit" not in caplog.text


def test_readers_can_be_grouped_by_a_column_that_a_fits_table_has_too(tiny_model):
    study = reading_study(tiny_model, planted, adapt=False, groups="family")
    times = pd.read_csv("times.csv")
    times["family"] = np.where(times.reader < "c", "germanic", "romance")
    times.to_csv("times.csv", index=False)
    run_study(study)
    assert set(table("fit").family) == {"gaussian"}
    assert set(figure_table().by_family) == {"germanic", "romance"}
