"""Priming with three structures, and the matrix of adapted against tested structure."""

import copy
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.calibration.harness import SEEDS, SimulatedStudy, study_with
from simreader.demo import story_grammar
from simreader.experiments.priming.design import MATRIX_POINTS
from simreader.models.store import load_model
from support.helpers import adaptive_study, run_study
from support.plain import plain_scores, plain_step
from support.plain_r import assert_script_repeats_estimates, r_table
from support.study_tables import figure_table, table

PATTERN = "{pool}/list{list}_{condition}.txt"
LISTS = ("1", "2", "3")
STRUCTURES = {
    "double": story_grammar.DOUBLE_OBJECT,
    "prepositional": story_grammar.PREPOSITIONAL,
    "reduced": story_grammar.REDUCED,
}
# Rows are adapted to and columns tested. It is not symmetric, so that a transposed one would fail.
PLANTED = pd.DataFrame(
    [[1.0, 0.6, 0.2], [0.2, 1.0, 0.6], [0.6, 0.2, 1.0]], index=STRUCTURES, columns=STRUCTURES
)


def write_lists(size):
    """Write a file of generated sentences for each pool, list and structure."""
    random = Random(1)
    for pool in ("prime", "test"):
        Path(pool).mkdir()
        for name in LISTS:
            for structure, pattern in STRUCTURES.items():
                lines = [story_grammar.draw_sentence(random, pattern) for _ in range(size)]
                Path(pool, f"list{name}_{structure}.txt").write_text("\n".join(lines))


def test_a_planted_matrix_is_recovered_though_surprising_sentences_gain_more():
    item_count = 30
    write_lists(item_count)
    random = np.random.default_rng(1)
    cells = {"sample": LISTS, "tested": list(STRUCTURES), "number": range(1, item_count + 1)}
    sentences = pd.MultiIndex.from_product(cells.values(), names=list(cells)).to_frame(index=False)
    mean_before = {"double": 4, "prepositional": 5, "reduced": 9}
    before = sentences.tested.map(mean_before) + random.normal(0, 1, len(sentences))
    by_seed = dict(zip(SEEDS, [-0.02, 0, 0.02], strict=True))

    def simulate(spec, model):
        prime = spec.primed_structure
        gain = sentences.tested.map(PLANTED.loc[prime]) + 0.3 * (before - before.mean())
        gain += by_seed[model.seed] + random.normal(0, 0.05, len(sentences))
        rows = pd.concat(
            [
                sentences.assign(rate=0, per_word=before),
                sentences.assign(rate=0.2, per_word=before - gain),
            ]
        )
        return rows.assign(
            prime=prime,
            test=np.where(rows.tested == prime, "shared syntax", "neither"),
            item=rows.number.astype(str) + " of the pool test in list " + rows["sample"],
            surprisal=rows.per_word * 8,
            tokens=8,
            word_count=8,
            while_adapting=6,
        )

    study = SimulatedStudy(study_with(x={"type": "priming", "stimuli": PATTERN, "rates": 0.2}))
    study.run(simulate, "effects x", "fit x.fit-matrix", "fit x.fit-priming")
    results = study.results("x")
    fit = results.table("fit-matrix").set_index(["prime", "tested"])
    planted = PLANTED.stack().loc[fit.index]
    assert len(fit) == 9
    assert list(fit.estimate) == pytest.approx(list(planted), abs=0.02)
    assert all((fit.ci_low < planted) & (planted < fit.ci_high))
    # The seeds alone give a margin of 0.05.
    assert (fit.ci_high - fit.estimate).between(0.03, 0.08).all()

    gains = results.table("adaptation").groupby(["prime", "tested"]).gain.mean()
    assert gains["double", "reduced"] > gains["double", "double"]
    assert results.table("fit-priming").estimate.item() == pytest.approx(1 - 0.4, abs=0.02)


def plain_means_for_a_word(model, primes, tests, rate):
    """Adapt with the textbook step, and return each test sentence's mean surprisal afterwards."""

    def encode(sentence):
        return model.vocabulary.encode(sentence.replace(".", " .").split())

    eos = model.vocabulary.eos
    network = copy.deepcopy(model.network).eval()
    for sentence in primes:
        tokens = torch.tensor([eos, *encode(sentence).tolist(), eos])[:, None]
        plain_step(network, tokens[:-1], tokens[1:], network.initial_state(1), rate, clip=0.25)
    means = []
    for sentence in tests:
        surprisals, _ = plain_scores(network, encode(sentence), eos)
        means.append(sum(surprisals[:-1]) / len(sentence.split()))
    return means


def test_a_cell_of_given_lists_is_what_plain_torch_and_plain_r_give(story_model):
    write_lists(6)
    run_study(adaptive_study(story_model, type="priming", stimuli=PATTERN, rates=0.2))

    rows = table("adaptation")
    cell = rows.query("prime == 'double' and tested == 'prepositional'")
    model = load_model(story_model)
    for name in LISTS:
        primes = Path(f"prime/list{name}_double.txt").read_text().splitlines()
        tests = Path(f"test/list{name}_prepositional.txt").read_text().splitlines()
        of_list = cell[cell["sample"] == int(name)]
        before = plain_means_for_a_word(model, [], tests, rate=0)
        after = plain_means_for_a_word(model, primes, tests, rate=0.2)
        assert list(of_list.before) == pytest.approx(before, abs=1e-4)
        assert list(of_list.after) == pytest.approx(after, abs=1e-4)

    rows[["prime", "tested", "sample", "before", "after"]].to_csv("rows.csv")
    in_r = r_table("""
        rows <- read.csv('rows.csv')
        line <- lm(before - after ~ scale(before, scale = FALSE), rows)
        rows$effect <- residuals(line) + coef(line)[1]
        cell <- subset(rows, prime == 'double' & tested == 'prepositional')
        lmerTest::contest1D(lmerTest::lmer(effect ~ (1 | sample), cell), 1, confint = TRUE)
    """).iloc[0]
    drawn = figure_table("matrix").set_index(["prime", "tested"])
    ours = drawn.loc["double", "prepositional"]
    assert [ours.estimate, ours.ci_low, ours.ci_high] == pytest.approx(
        [in_r.Estimate, in_r.lower, in_r.upper], abs=1e-4
    )

    matrix = table("matrix").set_index("prime").filter(like="tested on")
    assert matrix.loc["double", "tested on prepositional"] == ours.estimate
    # Each structure is helped most by its own primes.
    assert list(matrix.idxmax()) == list(STRUCTURES)
    assert table("estimates").question.eq(MATRIX_POINTS).sum() == 9


@pytest.mark.slow
def test_the_script_repeats_the_matrix_and_a_formula_can_name_its_columns(story_model):
    write_lists(6)
    fits = {"same": {"formula": "adaptation ~ test + (1 | item)"}}
    run_study(
        adaptive_study(story_model, type="priming", stimuli=PATTERN, rates=[0.2, 1e38], fits=fits)
    )
    assert set(figure_table("matrix").rate) == {0.2}
    assert table("fit-same").query("rate < 1").term.str.startswith("test").sum() == 3
    assert_script_repeats_estimates(Path("results/study/tables/it.estimates.R"))


def test_sampled_priming_is_against_the_mean_of_the_other_structures(story_model):
    write_lists(3)
    settings = {"lists": "sampled", "primes": 4, "samples": 1, "rates": 0.2}
    study = adaptive_study(story_model, type="priming", stimuli=PATTERN, **settings)
    run_study(study, "import", "score", "effects", "text")
    rows = table("items").query("rate > 0 and tested == 'reduced' and test != 'shared words'")
    after = rows.pivot(index="item", columns="prime", values="surprisal")
    expected = (after.double + after.prepositional) / 2 - after.reduced
    primed = rows.query("prime == 'reduced'").set_index("item").priming
    assert len(primed) == 4
    assert list(primed) == pytest.approx(list(expected[primed.index]), abs=1e-7)


@pytest.mark.parametrize(("unknown", "tested_items"), [("drop", 5), ("keep", 6)])
def test_a_test_item_with_an_unknown_word(story_model, unknown, tested_items):
    write_lists(2)
    for pool in ("prime", "test"):
        Path(pool, "list2_reduced.txt").write_text("the zzqx left home.\nthe king left home.")
    study = adaptive_study(story_model, type="priming", stimuli=PATTERN, rates=0.2, unknown=unknown)
    run_study(study, "text", "import", "score", "effects")
    rows = table("adaptation")
    assert len(rows) == 9 * tested_items
    if unknown == "drop":
        assert list(table("dropped").what) == ["item 1 of the pool test in list 2"]
    else:
        model = load_model(story_model)
        tokens = model.vocabulary.encode("the zzqx left home .".split())
        bits, _ = plain_scores(model.network.eval(), tokens, model.vocabulary.eos)
        sentence = rows.query("tested == 'reduced' and item == '1 of the pool test in list 2'")
        assert list(sentence.before) == pytest.approx(
            [(bits[0] + sum(bits[2:5])) / 3] * 3, abs=1e-4
        )
