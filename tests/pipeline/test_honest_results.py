"""A table, label or verdict says what was fitted, and says so when that cannot be trusted."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.formula import formula_columns
from simreader.core.tables import read_table
from simreader.demo import items as toy_items
from simreader.runner.preflight import preflight
from simreader.stats.lme4 import fit_model
from support.helpers import (
    ITEMS,
    adaptive_study,
    plan_of,
    run_study,
    simreader,
    tiny_study,
    write_study,
)
from unit.stats.test_stats import fitted, null_data

NOUNS = ["king", "queen", "baker", "lamp", "piano", "chair", "ring", "desk", "rope"]


def table(name, shelf="tables"):
    return read_table(Path(f"results/study/{shelf}/it.{name}tsv"))


def reading_study(model, times, **settings):
    """30 sentences read by 4 readers. `times` makes their times from the words' table."""
    chance = np.random.default_rng(0)
    sentences = [
        "The {} sold the {} and the {}.".format(*chance.choice(NOUNS, 3)) for _ in range(30)
    ]
    pd.DataFrame({"item": range(1, 31), "sentence": sentences}).to_csv("text.csv", index=False)
    words = api.score(api.load_model(model), sentences).rename(columns={"sentence": "item"})
    rows = words.merge(pd.DataFrame({"reader": list("abcd")}), how="cross")
    rows["noise"], rows["rating"] = chance.normal(size=(2, len(rows)))
    rows["copy"] = rows.surprisal + 0.001 * rows.rating
    rows.assign(rt=times(rows))[["reader", "item", "position", "rt", "copy", "rating"]].to_csv(
        "times.csv", index=False
    )
    plain = {"spillover": 0, "frequency": False, "random_slopes": False, "rate": 1}
    settings = {"exclude": {"unknown": False}} | plain | settings
    return adaptive_study(
        model, type="reading_times", text="text.csv", times="times.csv", **settings
    )


def planted(rows):
    return 300 + 20 * rows["copy"] + 5 * rows.noise


def test_the_gain_is_over_the_studys_own_controls(tiny_model):
    run_study(reading_study(tiny_model, planted, adapt=False))
    first = table("comparison.").iloc[0]
    assert (first.verdict, first.gain > 0) == ("best", True)
    assert "adaptive" not in table("effects.")
    # `copy` holds all that surprisal knows, so nothing is left to gain.
    formula = "rt ~ surprisal + copy + (1 | reader)"
    run_study(reading_study(tiny_model, planted, adapt=False, fit={"formula": formula}))
    second = table("comparison.").iloc[0]
    assert (second.controls, second.verdict) == ("rt ~ copy", "no better than the controls")
    assert np.isnan(second.behind_best)
    assert "surprisal and copy are collinear" in table("fit.").warning[0]
    assert "collinear" in Path("results/study/report.html").read_text()


def test_a_rate_of_zero_is_warned_of(tiny_model):
    run_study(reading_study(tiny_model, planted, rate=0))
    assert "surprisal and adaptive are collinear (r = 1.00)" in table("fit.").warning[0]


def test_labels_come_from_the_formula_that_was_fitted(tiny_model):
    run_study(reading_study(tiny_model, planted, fit={"formula": "rt ~ rating + (1 | reader)"}))
    assert "with adaptive surprisal" not in set(table("", "figures").fit)
    assert list(table("", "figures").query("fit == 'main fit'").term) == ["rating"]


def test_a_measure_of_zeros_and_ones_keeps_its_zeros(tiny_model):
    study = reading_study(tiny_model, lambda rows: (rows.noise > 0.5).astype(int), adapt=False)
    run_study(study)
    assert 0.2 < table("effects.").rt.mean() < 0.4
    assert "binomial" in table("fit.").method[0]
    study["experiments"]["it"]["fit"] = {"family": "gaussian"}
    run_study(study)
    assert "the model is linear" in table("fit.").warning[0]


@pytest.mark.parametrize("others", [7, 8])
def test_too_many_models_for_colours_get_a_row_each(tiny_model, others, caplog):
    study = reading_study(tiny_model, planted, adapt=False)
    (whole,) = study["models"]
    study["models"]["cut"] = {"like": whole, "memory": list(range(1, others + 1))}
    study["experiments"]["it"]["models"] = [whole, "cut"]
    run_study(study)
    (path,) = Path().glob("results/*/figures/it.tsv")
    drawn, fit = pd.read_csv(path, sep="\t"), table("fit.")
    terms = {"surprisal"} if others == 8 else set(fit.term) - {"(Intercept)"}
    assert list(drawn.estimate.sort_values()) == sorted(fit.estimate[fit.term.isin(terms)])
    assert ("own terms" in path.with_suffix(".txt").read_text()) == (others == 8)
    assert "do not fit" not in caplog.text


def test_check_refuses_a_fit_that_must_fail_and_a_run_of_only_such_fails(tiny_model):
    fit = {"formula": "rt ~ surprisal + (1 | reader)", "by": "reader"}
    study = reading_study(tiny_model, planted, adapt=False, fit=fit)
    with pytest.raises(SimreaderError, match="`reader` cannot be in the formula"):
        preflight(plan_of(study), ["fit"], is_strict=True)
    run_study(study)
    done = simreader("run", check=False)
    assert (done.returncode, "No fit could be made" in done.stdout) == (1, True)
    assert "Traceback" not in done.stdout


def test_peoples_times_stand_only_above_their_region(tiny_model):
    rows = pd.DataFrame(toy_items.rows("demo-illusion-en"))
    rows.assign(sentence=rows.sentence.str.replace(r"^(\w+)", r"[\1]", regex=True)).to_csv(
        "two.csv", index=False
    )
    people = {"path": "demo-people-en", "region": "late"}
    contrast = {
        "stimuli": "two.csv",
        "effect": "ungrammatical - grammatical",
        "regions": ["early", "late"],
    }
    run_study(adaptive_study(tiny_model, type="contrast", people=people, **contrast))
    assert list(table("people.", "figures").dropna(subset="people").region) == ["late"]


def test_a_users_column_is_never_replaced(tiny_model):
    lines = ITEMS.splitlines()
    own = [f"{line}\t{line[0]}0\t{n}" for n, line in enumerate(lines[1:])]
    Path("items.tsv").write_text("\n".join([f"{lines[0]}\tsize\tcloze", *own]))
    run_study(
        adaptive_study(
            tiny_model,
            type="contrast",
            stimuli="items.tsv",
            effect="control - cognate",
            unknown="keep",
        )
    )
    effects = table("effects.")
    assert (list(effects.own_size), set(effects["size"])) == ([10, 20, 30], {8})
    assert list(effects.cloze_control) == [1, 3, 5]
    assert "own_size" in "".join(table("dropped.").why)


def test_a_stored_model_keeps_its_corpus_architecture_and_seed(tiny_model):
    shutil.copytree(tiny_model, "kept")
    study = tiny_study(name="study", experiments={}, models={"old": {"folder": "kept"}})
    run_study(study)
    (row,) = read_table(Path("results/study/tables/models.tsv")).itertuples()
    assert (row.corpus[:9], row.architecture, str(row.seed)) in {
        ("nl50-en50", "lstm", "1"),
        ("both", "lstm", "1"),
    }


def test_a_number_can_be_a_reference_level():
    data = null_data(0).assign(dose=lambda rows: rows.log_size + 2)
    terms = fitted(data, "effect ~ factor(dose)", reference=(("dose", "2"),))
    means = data.groupby("dose").effect.mean()
    np.testing.assert_allclose(
        terms.estimate, [means[2], means[1] - means[2], means[3] - means[2]], atol=1e-5
    )
    assert (
        "Write factor(dose)" in fitted(data, "effect ~ dose", reference=(("dose", "2"),)).message[0]
    )


def test_an_r_profile_changes_nothing(tiny_model):
    Path("profile.R").write_text('options(contrasts = c("contr.sum", "contr.poly")); lm <- stop')
    fit = {"formula": "rt ~ reader"}
    write_study(study := reading_study(tiny_model, planted, adapt=False, fit=fit))
    run_study(study, "import", "score", "effects")
    simreader(
        "run",
        "results/study/tables/it.fit.tsv",
        env={"R_PROFILE_USER": str(Path("profile.R").resolve())},
    )
    means = table("effects.").groupby("reader").rt.mean()
    np.testing.assert_allclose(
        table("fit.").estimate, [means.iloc[0], *(means - means.iloc[0])[1:]], atol=1e-3
    )


def test_the_engine_can_be_chosen_and_gives_way_to_lme4():
    data, formula = null_data(0).astype({"item": "category"}), "effect ~ log_size + (1 | item)"
    fits = [fit_model(formula, data, engine=each) for each in ("lme4", "crossproducts")]
    assert [each.engine for each in fits] == ["lme4", "crossproducts"]
    np.testing.assert_allclose(*(each.terms.se for each in fits), rtol=1e-4)
    offset = fit_model(f"{formula} + offset(log_size)", data, engine="crossproducts")
    assert offset.terms.estimate[1] == pytest.approx(fits[0].terms.estimate[1] - 1, abs=1e-5)
    assert (offset.engine, "lme4 took over" in offset.message) == ("lme4", True)


@pytest.mark.parametrize(
    "term",
    ["scale(log_size, scale = FALSE)", "ns(log_size, df = 2)", "I(log_size > 0)", "I(architecture == 'srn')",
     "relevel(factor(seed), ref = '2')", "(architecture + log_size)^2", "`log_size`", "poly(log_size, 2, raw = TRUE)"],
)  # fmt: skip
def test_ordinary_formulas_are_fitted(term):
    assert fitted(null_data(0), f"effect ~ {term} + (1 | item)").estimate.notna().sum() > 1


@pytest.mark.parametrize(
    "term",
    [
        "system('x')",
        "`system`('x')",
        "(system)('x')",
        "I(x <- 1)",
        "(x = 1)",
        "base::system('x')",
        "x; q()",
        "C(x, 'q')",
    ],
)
def test_a_formula_runs_nothing_else(term):
    with pytest.raises(ValueError, match="formula"):
        formula_columns(f"y ~ {term}")
