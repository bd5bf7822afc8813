"""Surprisal in milliseconds and fits on each condition, on simulated times with a planted slope."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from support.helpers import BY_CHANCE, adaptive_study, run_study, working_in
from support.plain_r import r_table

PLANTED = {0: 12, 1: 5}  # ms for a bit, at the word and one later


def table(name):
    return read_table(Path(f"results/study/tables/{name}.tsv"))


def study_of(model, formula="rt ~ length + surprisal + surprisal_1", **milliseconds):
    study = adaptive_study(model, type="contrast", effect="b - a", figure={"x": "kind"})
    study["experiments"]["it"] |= {
        "stimuli": {"path": "items.csv", "spillover": 1},
        "milliseconds": {"times": "fillers", "by": "kind", "observed": "observed.csv"}
        | milliseconds,
        "fits": {
            "each": {"formula": "surprisal ~ condition + (1 | item)", "by": ["region", "kind"]}
        },
    }
    study["experiments"]["fillers"] = {
        "type": "reading_times", "models": "one", "times": "times.csv", "adapt": False,
        "spillover": 1, "smooth": True, "fit": {"formula": formula, "residuals": True},
    }  # fmt: skip
    return study


@pytest.fixture(scope="module")
def converted(tmp_path_factory, tiny_model):
    """In items of the kind `odd`, condition b has a stop for a determiner. In `same`, it is a twin."""
    folder, chance = tmp_path_factory.mktemp("ms"), np.random.default_rng(0)
    model = api.load_model(tiny_model)
    nouns = ["king", "queen", "baker", "lamp", "ring", "desk"]
    known = [each for each in model.vocabulary.words[2:] if each.isalpha()]
    with working_in(folder):
        words = api.score(model, [" ".join(chance.choice(known, 9)) for _ in range(60)])
        earlier = words.groupby("sentence").surprisal.shift(fill_value=0)
        words["rt"] = (
            200 + PLANTED[0] * words.surprisal + PLANTED[1] * earlier + chance.normal(0, 5, 540)
        )
        words.rename(columns={"sentence": "item"})[["item", "position", "word", "rt"]].to_csv(
            "times.csv"
        )
        rows = []
        for n, noun in enumerate(nouns):
            for kind, pair in {
                "odd": ("the", "baker"),
                "same": chance.choice(nouns, 2, replace=False),
            }.items():
                for condition, word in zip("ab", pair, strict=True):
                    rows.append((f"{kind}{n}", kind, condition, f"the {noun} sold [{word}] rope ."))
        pd.DataFrame(rows, columns=["item", "kind", "condition", "sentence"]).to_csv("items.csv")
        Path("observed.csv").write_text("kind,region,effect\nOdd,target,100\n")
        run_study(study_of(tiny_model))
    return folder


def test_the_effect_is_what_plain_r_predicts_and_what_was_planted(converted, tiny_model):
    with working_in(converted):
        model, items = api.load_model(tiny_model), pd.read_csv("items.csv")
        api.score(model, items.sentence.str.replace(r"[][]", "", regex=True)).to_csv("new.csv")
        times = pd.read_csv("times.csv")
        bits = api.score(model, times.groupby("item").word.agg(" ".join)).surprisal
        times.assign(surprisal=bits).to_csv("old.csv")
        theirs = r_table("""lagged <- function(d) transform(d, before = c(0, head(surprisal, -1)))
            m <- lm(rt ~ nchar(word) + surprisal + before, subset(lagged(read.csv('old.csv')), position %in% 2:8))
            new <- subset(lagged(read.csv('new.csv')), position %in% 4:5)
            new$ms <- predict(m, new); new$planted <- 12 * new$surprisal + 5 * new$before
            new[new$sentence %% 2 == 0, c('ms', 'planted')] - new[new$sentence %% 2 == 1, c('ms', 'planted')]""")
        ours, summary = table("it.milliseconds.effects"), table("it.milliseconds.summary")
    np.testing.assert_allclose(ours.effect, theirs.ms, atol=1e-3)
    np.testing.assert_allclose(ours.effect, theirs.planted, atol=3)
    people, predicted = summary.query("kind == 'odd' and region == 'target'").itertuples()
    assert (people.source, people.estimate) == ("people", 100)
    assert predicted.ci_low > 0 and predicted.ratio_to_observed == pytest.approx(
        predicted.estimate / 100
    )


def test_a_fit_on_each_conditions_surprisal_is_lmers(converted):
    with working_in(converted):
        ours = table("it.fit-each").query("region == 'target' and term == 'conditionb'")
        table("it.conditions").query("region == 'target'").to_csv("d.csv")
        theirs = r_table("""d <- read.csv('d.csv'); t(sapply(split(d, d$kind), function(rows)
            coef(summary(lmerTest::lmer(surprisal ~ condition + (1 | item), rows)))[2, ]))""")
    np.testing.assert_allclose(
        ours[["estimate", "se"]], theirs[["Estimate", "Std. Error"]], rtol=1e-3, atol=1e-5
    )
    assert list(ours.p < BY_CHANCE) == [True, False]


def test_the_smooth_is_in_bits_and_has_the_planted_slope(converted):
    with working_in(converted):
        curve = table("fillers.smooth.curve")
    assert np.polyfit(curve.surprisal, curve.estimate, 1)[0] == pytest.approx(PLANTED[0], rel=0.05)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rt ~ poly(surprisal, 2)", "holds only for the rows that were fitted"),
        ("sqrt(rt) ~ surprisal", "neither times nor"),
    ],
)
def test_a_fit_that_cannot_predict_the_items_is_refused(converted, tiny_model, formula, message):
    with working_in(converted), pytest.raises(SimreaderError, match=message):
        run_study(
            study_of(tiny_model, formula) | {"name": "other"}, "import", "score", "effects", "fit"
        )
