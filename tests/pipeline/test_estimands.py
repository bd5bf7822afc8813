"""An estimate is what emmeans gives in plain R, and depends on no coding of its fit."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simreader.core.tables import read_table
from simreader.stats.estimands import Comparison, Estimand
from simreader.stats.recipes import ScriptRow, estimates_script
from simreader.stats.saved_fits import SavedFits
from simreader.stats.specs import Coding
from support.fitting import fit_rows
from support.plain_r import r_table

FORMULA = "y ~ condition * background * score + (1 | reader) + (1 | item)"
BACKGROUNDS = ("early", "late", "native")
CONDITION = Comparison("condition", weights=(("hard", 1), ("easy", -1)))
ESTIMANDS = [
    Estimand(),
    Estimand(by=("background",)),
    Estimand(slopes=("score",)),
    Estimand(comparisons=(CONDITION,)),
    Estimand(comparisons=(CONDITION,), by=("background",)),
    Estimand(comparisons=(CONDITION, Comparison("background"))),
    Estimand(comparisons=(CONDITION, Comparison("background")), jointly=True),
    Estimand(slopes=("score",), comparisons=(CONDITION,)),
]
NUMBERS = ["estimate", "se", "df", "p", "f"]


def trials():
    """Return unequal groups of readers, of whom only the early ones have an effect, of 0.9."""
    random = np.random.default_rng(3)
    backgrounds = ["early"] * 8 + ["late"] * 4 + ["native"] * 6
    of_readers = random.normal(0, 0.5, len(backgrounds))
    scores = random.normal(70, 10, len(backgrounds))
    of_items = random.normal(0, 0.5, 12)
    rows = []
    for (reader, background), item in itertools.product(enumerate(backgrounds), range(12)):
        is_hard = (reader + item) % 2 == 0
        effect = 0.9 * (is_hard and background == "early")
        y = 6 + effect + of_readers[reader] + of_items[item] + random.normal(0, 0.2)
        condition = "hard" if is_hard else "easy"
        rows.append((f"r{reader}", f"i{item}", background, condition, scores[reader], y))
    return pd.DataFrame(rows, columns=["reader", "item", "background", "condition", "score", "y"])


def answers(rows, formula=FORMULA, estimands=ESTIMANDS, **fit):
    spec, _ = fit_rows(rows, formula, **fit)
    return SavedFits.read(spec, read_table(Path(spec.data))).estimate(estimands)


def in_one_order(tables):
    ordered = [table.sort_values(list(table.loc[:, :"term"])) for table in tables]
    return pd.concat(ordered, ignore_index=True)[NUMBERS].astype(float)


@pytest.fixture(scope="module")
def plainly_coded(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("plain"))
        return answers(trials())


@settings(max_examples=4, deadline=None, derandomize=True)
@given(
    reference=st.sampled_from(BACKGROUNDS),
    scheme=st.sampled_from(["treatment", "sum", "successive", "helmert"]),
    order=st.integers(0, 1000),
    shift=st.sampled_from([-70, -30.5, 40]),
)
def test_no_reference_coding_order_or_shift_changes_an_estimate(
    plainly_coded, reference, scheme, order, shift
):
    rows = trials().sample(frac=1, random_state=order)
    rows["score"] += shift
    recoded = answers(
        rows,
        reference=(("background", reference),),
        coding=(
            Coding(column="background", scheme=scheme),
            Coding(column="condition", scheme=scheme),
        ),
    )
    pd.testing.assert_frame_equal(
        in_one_order(recoded), in_one_order(plainly_coded), rtol=2e-3, atol=1e-6
    )


def test_a_planted_effect_is_found_in_its_group_and_averaged_over_all(plainly_coded):
    of_all, of_groups = plainly_coded[3:5]
    assert list(of_groups.background) == list(BACKGROUNDS)
    assert list(of_groups.estimate) == pytest.approx([0.9, 0, 0], abs=0.15)
    assert of_all.estimate[0] == pytest.approx(of_groups.estimate.mean())
    assert of_all.averaged_over[0] == ("background",)
    assert of_all.held_at_mean[0] == ("score",)


def test_the_estimates_are_those_of_emmeans_in_plain_r(plainly_coded):
    trials().to_csv("trials.csv")
    expected = r_table(
        f"""
        library(emmeans)
        model <- lmerTest::lmer({FORMULA}, read.csv("trials.csv", stringsAsFactors = TRUE))
        emm_options(lmer.df = "satterthwaite")
        numbers <- function(grid) setNames(as.data.frame(summary(grid))[, 2:4], c("estimate", "se", "df"))
        joint <- subset(joint_tests(model), `model term` == "condition:background")
        rbind(
          numbers(emmeans(model, "1")),
          numbers(emmeans(model, "background")),
          numbers(emtrends(model, ~1, "score")),
          numbers(pairs(emmeans(model, "condition"), reverse = TRUE)),
          numbers(pairs(emtrends(model, "condition", "score"), reverse = TRUE)),
          data.frame(estimate = joint$F.ratio, se = NA, df = joint$df2)
        )"""
    )
    joint = plainly_coded[6].assign(estimate=plainly_coded[6].f)
    estimates = pd.concat([*plainly_coded[:4], plainly_coded[7], joint])
    for column in ("estimate", "se", "df"):
        assert list(estimates[column]) == pytest.approx(
            list(expected[column]), rel=2e-3, nan_ok=True
        )


@pytest.mark.parametrize(
    ("formula", "fit", "is_reversed"),
    [
        ("log(y) ~ condition * scale(score) + (1 | reader)", {}, False),
        ("I(1000 / y) ~ condition * background + (1 | reader)", {}, True),
        ("y ~ condition * poly(score, 2) + (1 | item)", {"family": "gamma"}, True),
        ("I(y > 6) ~ condition + background + (1 | item)", {"family": "binomial"}, False),
        ("y ~ condition * background", {"by": ("item",)}, False),
    ],
)
def test_the_script_gives_each_estimate_again(formula, fit, is_reversed):
    tables = answers(trials(), formula, estimands=ESTIMANDS[2:7], **fit)
    estimates = pd.concat(tables).dropna(subset="recipe")
    assert set(estimates.is_reversed) == {is_reversed}
    rows = [ScriptRow(question="it", recipe=recipe, family="") for recipe in estimates.recipe]
    script = Path("results/study/tables/it.R")
    script.write_text(estimates_script(script.with_suffix(".tsv"), rows, notes=[]))
    repeated = r_table("source('it.R'); estimates", folder=script.parent)
    assert estimates.estimate.notna().any()
    for column in NUMBERS:
        expected = pytest.approx(list(estimates[column]), rel=1e-3, abs=1e-9, nan_ok=True)
        assert list(repeated[column]) == expected, column


def test_a_difference_that_lacks_a_cell_is_not_estimated():
    rows = trials().query("background != 'late' or condition == 'easy'")
    mean, difference = answers(
        rows, "y ~ condition * background", estimands=[Estimand(), ESTIMANDS[3]]
    )
    cell_means = rows.groupby(["condition", "background"]).y.mean()
    assert mean.estimate[0] == pytest.approx(cell_means.mean())
    assert pd.isna(difference.estimate[0])
    assert "no data" in difference.message[0]


def test_each_term_gets_its_effect_but_no_reader_is_compared():
    formula = "y ~ I(score > 70) + condition:background + reader"
    spec, _ = fit_rows(trials(), formula)
    estimands = SavedFits.read(spec, read_table(Path(spec.data))).estimands_of_terms()
    assert [estimand.term for estimand in estimands] == [
        "condition",
        "background",
        "condition:background",
    ]
