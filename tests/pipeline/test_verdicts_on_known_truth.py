"""Verdicts and their intervals on simulated results, whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table
from simreader.scorecard.verdicts import by_interval
from simreader.stats.lme4 import fit_model
from simreader.stats.pooling import jackknife_difference, mean_over_seeds
from support.helpers import adaptive_study, run_study
from support.scorecards import scorecard_of

CASES = 200
# With a true error rate of 5%, there are more errors than this only 1% of the time.
MOST_ERRORS = 0.05 * CASES + 2.33 * np.sqrt(CASES * 0.05 * 0.95)


def test_neither_a_true_effect_nor_a_true_null_is_said_to_differ_too_often():
    generator = np.random.default_rng(0)
    design = pd.MultiIndex.from_product([range(6), range(20)])
    rows = design.to_frame(index=False, name=["model", "item"])
    on_effects = []
    on_nulls = []
    for _ in range(CASES):
        by_model = generator.normal(0, 0.3, 6)[rows["model"]]
        by_item = generator.normal(0, 0.5, 20)[rows["item"]]
        residuals = generator.normal(0, 0.4, len(rows))
        data = rows.astype(str).assign(effect=by_model + by_item + residuals)
        fit = fit_model("effect ~ 1 + (1 | item) + (1 | model)", data).terms.iloc[0]
        # A true effect only shifts the interval. Its size varies from hopeless to obvious.
        size = generator.uniform(0.05, 1.5)
        on_effect = by_interval("positive", size / 2, size + fit.ci_low, size + fit.ci_high)
        on_effects.append(on_effect.name)
        on_nulls.append(by_interval("none", size / 2, fit.ci_low, fit.ci_high).name)
    print(pd.Series(on_effects).value_counts(), pd.Series(on_nulls).value_counts())
    assert on_effects.count("differs") <= MOST_ERRORS
    assert on_nulls.count("differs") <= MOST_ERRORS
    assert on_effects.count("agrees") > CASES / 2
    assert on_nulls.count("agrees") > CASES / 5


def test_resampling_one_unit_is_a_paired_t_test():
    first, second = np.random.default_rng(1).normal(size=(2, 7))
    samples = pd.DataFrame({"sample": range(7), "weight": 1})
    estimate = jackknife_difference(samples.assign(value=first), samples.assign(value=second))
    gaps = first - second
    half_width = 2.446912 * gaps.std(ddof=1) / np.sqrt(7)
    assert estimate.value == pytest.approx(gaps.mean())
    assert estimate.low == pytest.approx(gaps.mean() - half_width)
    assert estimate.high == pytest.approx(gaps.mean() + half_width)
    assert estimate.over == ("samples",)


def test_intervals_over_stories_and_seeds_hold_the_truth():
    generator = np.random.default_rng(2)
    design = pd.MultiIndex.from_product([range(10), range(3)])
    cells = design.to_frame(index=False, name=["story", "seed"])
    misses = np.zeros(2)
    for _ in range(CASES):
        gaps = generator.normal(0, 1, 10)[cells.story] + generator.normal(0, 0.5, 3)[cells.seed]
        cells["weight"] = generator.uniform(1, 2, 10)[cells.story]
        resampled = jackknife_difference(cells.assign(value=gaps), cells.assign(value=0.0))
        estimates = generator.normal() + generator.normal(0, 0.5, 3)
        pooled = mean_over_seeds(pd.DataFrame({"estimate": estimates, "se": 1, "df": 99}))
        misses += [not interval.low < 0 < interval.high for interval in (resampled, pooled)]
    assert misses.min() > 0
    assert misses.max() <= MOST_ERRORS


def test_the_seeds_of_one_label_are_pooled_and_other_models_are_not():
    fits = {
        "label": ["a"] * 3 + ["b"],
        "model": list("wxyz"),
        "term": "t",
        "estimate": [1, 2, 3, 4],
        "se": 0.5,
        "df": 1e9,
        "ci_low": 0.0,
        "ci_high": 5.0,
        "converged": True,
    }
    claims = {"claim": "x", "found": "positive", "table": "it.fit"}
    pd.DataFrame(claims | {"rows": ["label=a; term=t", "term=t"]}).to_csv("c.csv", index=False)
    pooled, mixed = scorecard_of("c.csv", tables={"it.fit": fits}).itertuples()
    variance = 0.25 + 1 / 3
    critical = (0.25 * 1.959964 + 4.302653 / 3) / variance  # the t of items and of seeds, weighted
    half_width = critical * np.sqrt(variance)
    assert float(pooled.ci_low) == pytest.approx(2 - half_width)
    assert float(pooled.ci_high) == pytest.approx(2 + half_width)
    assert (pooled.why, mixed.verdict) == ("The mean of 3 seeds.", "not run")


@pytest.mark.parametrize("average", ["tokens", "sentences"])
def test_a_perplexity_is_compared_story_by_story(story_model, average):
    experiment = {"type": "reading_times", "text": "demo-stories", "times": "demo-times"}
    study = adaptive_study(story_model, **experiment, rate=2, average=average)
    run_study(study, "download", "import", "score", "effects")
    tables = {
        f"it.{name}": read_table(Path(f"results/study/tables/it.{name}.tsv"))
        for name in ("perplexity", "by-story")
    }
    whole = tables["it.perplexity"].set_index(["texts", "reading"])
    for cell, stories in tables["it.by-story"].groupby(["texts", "reading"]):
        logarithms = np.log(stories[["perplexity", "ratio"]])
        means = np.exp(np.average(logarithms, axis=0, weights=stories.weight))
        assert means == pytest.approx(list(whole.loc[cell, ["perplexity", "ratio"]]), rel=1e-4)
    claim = {"claim": "x", "found": "lower", "table": "it.perplexity", "column": "perplexity"}
    claim |= {"rows": "texts=all; reading=adaptive", "against": "reading=non-adaptive"}
    pd.DataFrame([claim]).to_csv("c.csv", index=False)
    row = scorecard_of("c.csv", tables=tables).iloc[0]
    assert row.why.startswith(f"The ratio is {whole.ratio['all', 'adaptive']:.2f} [")
    assert row.why.endswith("by resampling stories.")
    assert row.detail != "no interval"
