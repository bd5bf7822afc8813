"""Held-out gain against plain R, and its tests on simulated readers whose truth is known."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.experiments.reading_times.comparison.cross_validation import FOLDS, _normal, held_out
from simreader.experiments.reading_times.comparison.match import diagonal_tests
from simreader.runner.preflight import preflight
from simreader.stats.pooling import holm, sign_flips
from support.helpers import BY_CHANCE, plan_of, run_study, tiny_study, working_in
from support.plain_r import r_table


@pytest.mark.parametrize("logistic", [False, True])
def test_held_out_likelihood_is_that_of_plain_r(logistic):
    chance = np.random.default_rng(0)
    rows = pd.DataFrame(product("abcd", range(30), range(5)), columns=["reader", "sentence", "n"])
    rows[["x", "z"]] = chance.normal(size=(len(rows), 2))
    signal = rows.x + (rows.reader == "a") + chance.logistic(size=len(rows))
    rows["rt"] = (signal > 0).astype(float) if logistic else signal
    rows["fold"] = np.random.RandomState(1).permutation(30)[rows.sentence] % FOLDS
    rows.to_csv("rows.csv")
    density = "dbinom(d$rt, 1, at, TRUE)" if logistic else "dnorm(d$rt, at, sigma(m), TRUE)"
    theirs = r_table(f"""d <- read.csv('rows.csv'); out <- 0 * d$rt
        for (k in 0:9) {{
          m <- glm(rt ~ reader + x * z, {"binomial" if logistic else "gaussian"}, d[d$fold != k, ])
          at <- predict(m, d, type = 'response'); out[d$fold == k] <- {density}[d$fold == k]
        }}; data.frame(out)""")
    np.testing.assert_allclose(held_out(rows, "rt ~ x * z", logistic), theirs.out, atol=1e-6)


def test_permutations_give_the_exact_p_and_holm_is_rs():
    chance = np.random.default_rng(1)
    differences = [pd.Series(chance.normal(shift, 1, 10)) for shift in (0, 0.3, 0.6, 1)]
    signs = np.array(list(product((-1, 1), repeat=10)))
    exact = [(abs(signs @ each) >= abs(each.sum()) - 1e-9).mean() for each in differences]
    assert sign_flips(differences) == pytest.approx(exact, abs=0.015)
    p = pd.Series([0.04, 0.001, np.nan, 0.03, 0.5])
    theirs = r_table("data.frame(p = p.adjust(c(.04, .001, NA, .03, .5)))").p
    np.testing.assert_allclose(holm(p), theirs)


def simulated_gains(seed, matching):
    """Three languages, three seeds and five texts, as in the real study.

    Each language's models share a part of their surprisal, and each has a part of its own. Times
    come from one further model: of the readers' language, or else of none of the three.
    """
    chance, size = np.random.default_rng(seed), 480
    sentences, readers = np.arange(size) // 12, np.zeros(size, int)
    common, control, *own = chance.normal(size=(6, size))

    def model_of(language):
        return common + 0.6 * own[language] + 0.3 * chance.normal(size=size)

    def likelihood(times, *design):
        found = np.zeros(size)
        for seen in (sentences % FOLDS != fold for fold in range(FOLDS)):
            found[~seen] = _normal(times, np.column_stack(design), readers, seen)[~seen]
        return found

    models, rows = {(n, s): model_of(n) for n, s in product(range(3), repeat=2)}, []
    for native in range(3):
        slope = 0.3 + 0.1 * native  # some groups are easier to predict
        times = slope * model_of(native if matching else 3) + control + chance.normal(size=size)
        baseline = likelihood(times, control)
        for (language, model_seed), surprisal in models.items():
            gains = (likelihood(times, control, surprisal) - baseline).reshape(5, -1).sum(1)
            rows += [(str(language), str(native), model_seed, *each) for each in enumerate(gains)]
    table = pd.DataFrame(rows, columns=["language", "native", "seed", "item", "gain"])
    return table.assign(n=size / 5, design="one")


@pytest.mark.parametrize(
    ("runs", "least", "most"),
    [(40, 0, 0.18), pytest.param(1000, 0.02, 0.07, marks=pytest.mark.slow)],
)
def test_without_a_match_the_diagonal_test_rejects_in_about_five_percent(runs, least, most):
    p = np.array([diagonal_tests(simulated_gains(n, False))["all"][5] for n in range(runs)])
    print(f"Rejected in {(p < 0.05).mean():.1%} of {runs} runs")
    assert least <= (p < 0.05).mean() <= most and 0.3 < np.median(p) < 0.7


def test_the_diagonal_test_finds_a_match_and_equals_an_anova_in_r():
    found = [diagonal_tests(simulated_gains(n, True))["all"] for n in range(10)]
    assert sum(low > 0 for _, low, *_ in found) >= 8
    simulated_gains(0, True).to_csv("gains.csv")
    theirs = r_table("""g <- read.csv('gains.csv')
        g$y <- 1000 * g$gain / g$n * ifelse(g$language == g$native, 1 / 3, -1 / 6)
        d <- aggregate(y ~ item + seed, g, sum)
        ms <- anova(lm(y ~ factor(item) + factor(seed), d))$`Mean Sq`
        data.frame(estimate = mean(d$y), se = sqrt((ms[1] + max(0, ms[2] - ms[3])) / 15))""")
    assert (found[0][0], found[0][3]) == pytest.approx((theirs.estimate[0], theirs.se[0]))


def table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv"))


def learners(**compare):
    """Two first languages. The second is generated English under another name."""
    study = tiny_study()
    study["texts"]["de"] = {
        "language": "de",
        "sources": "demo-native",
        "sentences": 600,
        "lowercase": True,
    }
    study["corpora"] = {l1: {"mix": {l1: 1, "en": 1}, "order": [l1, "en"]} for l1 in ("nl", "de")}
    study["architectures"]["lstm"] |= {"epochs": 1, "keep": "last", "layers": 1, "dropout": 0}
    grid = {
        "corpus": ["nl", "de"],
        "architecture": "lstm",
        "size": 8,
        "seed": [1, 2, 3],
        "snapshots": 4,
    }
    reading = {"type": "reading_times", "models": "grid", "text": "text.tsv", "times": "times.tsv"}
    reading |= {"context": "sentence", "groups": "l1", "exclude": {"unknown": False}}
    compare = {"baseline": "rt ~ length", "add": "surprisal", "snapshots": True} | compare
    reading["fit"] = {"formula": "rt ~ length + surprisal"}
    return study | {"models": {"grid": grid}, "experiments": {"it": reading | {"compare": compare}}}


@pytest.fixture(scope="module")
def matched(tmp_path_factory):
    """Each group's times come from the models with its first language."""
    folder, chance = tmp_path_factory.mktemp("matched"), np.random.default_rng(0)
    with working_in(folder):
        plan = run_study(learners() | {"experiments": {}}, "download", "text", "corpus", "train")
        models = [(job.spec.corpus, api.load_model(job.folder)) for job in plan.of_step("train")]
        known = sorted(
            set.intersection(*({*m.vocabulary.words[2:]} for _, m in models)) - {".", ","}
        )
        sentences = [" ".join(chance.choice(known, 8)) for _ in range(60)]
        pd.DataFrame({"item": np.arange(60) // 10, "sentence": sentences}).to_csv(
            "text.tsv", sep="\t"
        )
        times = []
        for l1, code in (("Dutch", "nl"), ("german", "de")):
            bits = np.mean(
                [api.score(m, sentences).surprisal for c, m in models if f"{code}50" in c], 0
            )
            place = {"item": np.arange(480) // 80, "position": np.arange(480) % 80 + 1}
            rows = pd.DataFrame(
                {**place, "l1": l1, "rt": 300 + 10 * bits + chance.normal(0, 5, 480)}
            )
            times.append(rows[rows.position > 8 * (code == "de")])
        pd.concat(times).to_csv("times.tsv", sep="\t", index=False)
        run_study(learners(match="l1", shared=True))
    return folder


def test_a_study_finds_the_planted_match(matched):
    with working_in(matched):
        test, pairs, pooled = (table(f"it.comparison.{n}") for n in ("match", "pairs", "pooled"))
        assert test.ci_low[0] > 0 and tuple(test.loc[0, ["languages", "seeds", "texts"]]) == (
            2,
            3,
            6,
        )
        assert list(np.sign(pairs.estimate)) == [1, -1] and (pairs.p <= 10 * BY_CHANCE).all()
        assert set(pooled.n) == {54 * 6}  # one group lacks each text's first sentence
        each = table("it.comparison").groupby(["l1", "label"]).gain_per_1000_rows.mean()
        np.testing.assert_allclose(pooled.set_index(["l1", "label"]).estimate[each.index], each)
        page = Path("results/tiny/report.html").read_text()
        assert "first language predicted them better" in page and "rt ~ length," in page


def test_exposure_counts_english_and_ends_at_the_models_own_gain(matched):
    with working_in(matched):
        curves, pooled = table("it.exposure.effects"), table("it.comparison.pooled")
        last = curves.groupby(["l1", "label"], sort=False).last()
        expected = pooled.set_index(["l1", "label"]).estimate[last.index]
        np.testing.assert_allclose(last.estimate, expected, rtol=1e-4)
        english = table("models.corpora").query("language == 'en'")
        assert last.tokens.max() == pytest.approx(
            (english.tokens + english.sentences).max(), rel=0.01
        )
        assert curves.query("snapshot == 1").tokens.eq(0).all() and set(curves.of) == {"English"}


@pytest.mark.parametrize(
    ("compare", "message"),
    [
        ({"baseline": "rt ~ freq"}, r"it\.compare: there is no column 'freq'"),
        ({"baseline": "rt ~ length + (1 | reader)"}, "no random effects"),
        (
            {"baseline": "rt ~ length + surprisal"},
            "`baseline` has `surprisal`, which comes from the models",
        ),
        ({"by": "seed"}, "`seed` is of models"),
        ({"beside": "it"}, "needs `snapshots` in its `compare`, and no `beside`"),
    ],
)
def test_a_senseless_comparison_is_refused_before_training(matched, compare, message):
    with working_in(matched), pytest.raises(SimreaderError, match=message):
        preflight(plan_of(learners(**compare)), ["fit"])


def test_too_few_rows_give_no_likelihood_rather_than_a_huge_one():
    rows = pd.DataFrame({"sentence": [1, 1, 2, 2], "x": [0.1, 0.7, 0.3, 1.9], "rt": [3, 9, 4, 5]})
    assert np.isnan(held_out(rows, "rt ~ x")).all()
    assert np.isfinite(held_out(rows, "rt ~ 1")).all()
