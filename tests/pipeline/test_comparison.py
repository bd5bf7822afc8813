"""The comparison of models by first language and exposure, on readers whose truth is known."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.experiments.reading_times.comparison.cross_validation import FOLDS, normal_loglik
from simreader.experiments.reading_times.comparison.match import diagonal_advantages, diagonal_test
from simreader.models.record import ModelRecord
from simreader.runner.preflight import preflight
from support.helpers import BY_CHANCE, plan_of, run_study, tiny_study, working_in
from support.plain_r import r_table

WORDS = 480  # in each simulated text as a whole


def cross_validate(times, *predictors):
    """Return the held-out log-likelihood of one reader's times, in sentences of twelve words."""
    folds = np.arange(WORDS) // 12 % FOLDS
    readers = np.zeros(WORDS, int)
    loglik = np.zeros(WORDS)
    for fold in range(FOLDS):
        is_held_out = folds == fold
        of_all_rows = normal_loglik(times, np.column_stack(predictors), readers, ~is_held_out)
        loglik[is_held_out] = of_all_rows[is_held_out]
    return loglik


def simulate_delta_logliks(seed, is_matched):
    """Simulate three languages, three seeds and five texts, as in the real study.

    Each language's models share a part of their surprisal, and each has a part of its own. Times
    come from one further model: of the readers' language, or else of none of the three.
    """
    random = np.random.default_rng(seed)
    common_part, control, *language_parts = random.normal(size=(6, WORDS))

    def draw_surprisal(language):
        return common_part + 0.6 * language_parts[language] + 0.3 * random.normal(size=WORDS)

    surprisals = {}
    for language, model_seed in product(range(3), repeat=2):
        surprisals[language, model_seed] = draw_surprisal(language)
    rows = []
    for native in range(3):
        slope = 0.3 + 0.1 * native  # Some groups are easier to predict.
        true_surprisal = draw_surprisal(native if is_matched else 3)
        times = slope * true_surprisal + control + random.normal(size=WORDS)
        baseline = cross_validate(times, control)
        for (language, model_seed), surprisal in surprisals.items():
            by_word = cross_validate(times, control, surprisal) - baseline
            for text, delta_loglik in enumerate(by_word.reshape(5, -1).sum(axis=1)):
                rows.append((str(language), str(native), model_seed, text, delta_loglik))
    delta_logliks = pd.DataFrame(rows, columns=["language", "native", "seed", "item", "gain"])
    return delta_logliks.assign(n=WORDS / 5, design="one")


def simulate_diagonal_test(seed, is_matched):
    advantages, language_count = diagonal_advantages(simulate_delta_logliks(seed, is_matched))
    return diagonal_test(advantages["all"], language_count)


@pytest.mark.parametrize(
    ("runs", "least", "most"),
    [(40, 0, 0.18), pytest.param(1000, 0.02, 0.07, marks=pytest.mark.slow)],
)
def test_without_a_match_the_diagonal_test_rejects_in_about_five_percent(runs, least, most):
    p = np.array([simulate_diagonal_test(seed, is_matched=False).p for seed in range(runs)])
    share_rejected = (p < 0.05).mean()
    print(f"Rejected in {share_rejected:.1%} of {runs} runs")
    assert least <= share_rejected <= most
    assert 0.3 < np.median(p) < 0.7


def test_the_diagonal_test_finds_a_match_and_equals_an_anova_in_r():
    tests = [simulate_diagonal_test(seed, is_matched=True) for seed in range(10)]
    assert sum(test.ci_low > 0 for test in tests) >= 8
    simulate_delta_logliks(0, is_matched=True).to_csv("gains.csv")
    anova = r_table("""g <- read.csv('gains.csv')
        g$y <- 1000 * g$gain / g$n * ifelse(g$language == g$native, 1 / 3, -1 / 6)
        d <- aggregate(y ~ item + seed, g, sum)
        ms <- anova(lm(y ~ factor(item) + factor(seed), d))$`Mean Sq`
        data.frame(estimate = mean(d$y), se = sqrt((ms[1] + max(0, ms[2] - ms[3])) / 15))""")
    assert tests[0].estimate == pytest.approx(anova.estimate[0])
    assert tests[0].se == pytest.approx(anova.se[0])


def table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv"))


def learners_study(**compare):
    """Return a study of two first languages. The second is generated English under another name."""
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
    experiment = {
        "type": "reading_times",
        "models": "grid",
        "text": "text.tsv",
        "times": "times.tsv",
        "context": "sentence",
        "groups": "l1",
        "exclude": {"unknown": False},
        "fit": {"formula": "rt ~ length + surprisal"},
        "compare": {"baseline": "rt ~ length", "add": "surprisal", "snapshots": True} | compare,
    }
    return study | {"models": {"grid": grid}, "experiments": {"it": experiment}}


def write_matched_readers(models_by_language):
    """Write six texts of ten sentences, and two groups' times that follow their own models."""
    random = np.random.default_rng(0)
    models = [*models_by_language["nl"], *models_by_language["de"]]
    vocabularies = [set(model.vocabulary.words[2:]) for model in models]
    known_words = sorted(set.intersection(*vocabularies) - {".", ","})
    sentences = [" ".join(random.choice(known_words, 8)) for _ in range(60)]
    pd.DataFrame({"item": np.arange(60) // 10, "sentence": sentences}).to_csv("text.tsv", sep="\t")

    groups = []
    for l1, language in (("Dutch", "nl"), ("german", "de")):
        surprisals = [
            api.score(model, sentences).surprisal for model in models_by_language[language]
        ]
        times = pd.DataFrame(
            {
                "item": np.arange(WORDS) // 80,
                "position": np.arange(WORDS) % 80 + 1,
                "l1": l1,
                "rt": 300 + 10 * np.mean(surprisals, axis=0) + random.normal(0, 5, WORDS),
            }
        )
        if language == "de":
            times = times[times.position > 8]  # This group lacks each text's first sentence.
        groups.append(times)
    pd.concat(groups).to_csv("times.tsv", sep="\t", index=False)


@pytest.fixture(scope="module")
def matched_study(tmp_path_factory):
    """Run a study in which each group's times come from the models with its first language."""
    folder = tmp_path_factory.mktemp("matched")
    with working_in(folder):
        only_models = learners_study() | {"experiments": {}}
        plan = run_study(only_models, "download", "text", "corpus", "train")
        models_by_language = {"nl": [], "de": []}
        for job in plan.of_step("train"):
            first_language = ModelRecord.load(Path(job.folder)).corpus.part_languages[0]
            models_by_language[first_language].append(api.load_model(job.folder))
        write_matched_readers(models_by_language)
        run_study(learners_study(match="l1", shared=True))
    return folder


def test_a_study_finds_the_planted_match(matched_study):
    with working_in(matched_study):
        diagonal_test = table("it.comparison.match").iloc[0]
        pairs = table("it.comparison.pairs")
        pooled = table("it.comparison.pooled")
        ranking = table("it.comparison")
        page = Path("results/tiny/report.html").read_text()
    assert diagonal_test.ci_low > 0
    assert diagonal_test[["languages", "seeds", "texts"]].tolist() == [2, 3, 6]
    assert list(np.sign(pairs.estimate)) == [1, -1]
    assert (pairs.p <= 10 * BY_CHANCE).all()
    assert set(pooled.n) == {54 * 6}  # the shared sentences, without their first and last words
    seed_means = ranking.groupby(["l1", "label"]).gain_per_1000_rows.mean()
    pooled_estimates = pooled.set_index(["l1", "label"]).estimate
    np.testing.assert_allclose(pooled_estimates[seed_means.index], seed_means)
    assert "first language predicted them better" in page
    assert "rt ~ length," in page


def test_exposure_counts_english_and_ends_at_the_models_own_delta_loglik(matched_study):
    with working_in(matched_study):
        curves = table("it.exposure.effects")
        pooled = table("it.comparison.pooled")
        english = table("models.corpora").query("language == 'en'")
    last_points = curves.groupby(["l1", "label"], sort=False).last()
    expected = pooled.set_index(["l1", "label"]).estimate[last_points.index]
    np.testing.assert_allclose(last_points.estimate, expected, rtol=1e-4)
    english_tokens = (english.tokens + english.sentences).max()
    assert last_points.tokens.max() == pytest.approx(english_tokens, rel=0.01)
    assert curves.query("snapshot == 1").tokens.eq(0).all()
    assert set(curves.of) == {"English"}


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
def test_a_senseless_comparison_is_refused_before_training(matched_study, compare, message):
    with working_in(matched_study), pytest.raises(SimreaderError, match=message):
        preflight(plan_of(learners_study(**compare)), ["fit"])
