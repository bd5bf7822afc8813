"""What the shortest reading-time experiment does, on simulated times with a known truth."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import wordfreq

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.specs import Trimming
from simreader.core.tables import read_table
from simreader.materials.align import align_passage
from simreader.materials.frequencies import find_language
from simreader.materials.reading_times.trimming import reasons_to_leave_out
from simreader.runner.preflight import preflight
from simreader.scoring.adaptation import predict_in_order
from simreader.stats.lme4 import fit_model, fit_smooth
from support.helpers import SHAPES, adaptive_study, plan_of, random_model, run_study
from support.plain_r import r_table

UP_TO_EFFECTS = ("download", "text", "corpus", "train", "import", "derive", "score", "effects")
NOUNS = ["king", "queen", "baker", "lamp", "ring", "desk", "rope", "chair", "piano"]
DUTCH = "De koning verkocht gisteren de oude lamp aan de bakker, want hij had geen geld meer."
GALICIAN = "Os nenos xogan todas as tardes no xardín e a súa nai mira pola fiestra."


def table(name):
    return read_table(Path(f"results/study/tables/it.{name}.tsv"))


def text_words(sentences=12, readers=3):
    """Return a row for each reader and word, with times that are noise."""
    chance = np.random.default_rng(0)
    frame = "the {} sold the {} and the {} found the {}"
    words = pd.DataFrame(
        (item, position, word)
        for item in range(1, sentences + 1)
        for position, word in enumerate(frame.format(*chance.choice(NOUNS, 4)).split(), 1)
    ).set_axis(["item", "position", "word"], axis=1)
    rows = words.merge(pd.DataFrame({"reader": range(readers)}), how="cross")
    return rows.assign(rt=chance.normal(300, 20, len(rows)).round())


def study_of(model, rows, **settings):
    rows.to_csv("times.csv", index=False)
    settings = {"times": "times.csv", "exclude": {"unknown": False}} | settings
    return adaptive_study(model, type="reading_times", **settings)


def test_the_default_fit_is_plain_lmers_on_predictors_made_apart(tiny_model):
    rows = text_words(20, 5)
    rows["frequency"] = [wordfreq.zipf_frequency(word, "en") for word in rows.word]
    shared = np.random.default_rng(1).normal(0, 30, len(rows) // 5).repeat(5)
    rows["rt"] += 200 - 25 * rows.frequency + shared + 15 * rows.reader
    run_study(study_of(tiny_model, rows.drop(columns="frequency")))
    sentences = rows.query("reader == 0").groupby("item").word.agg(" ".join)
    bits = api.score(api.load_model(tiny_model), sentences).surprisal.to_numpy().repeat(5)
    rows.assign(surprisal=bits, length=rows.word.str.len()).to_csv("d.csv")
    theirs = r_table("""d <- read.csv('d.csv'); d$token <- paste(d$item, d$position)
        for (x in c('length', 'frequency', 'surprisal')) for (k in 1:2)
          d[[paste0(x, k)]] <- c(rep(NA, 5 * k), head(d[[x]], -5 * k))
        d <- subset(d, position %in% 3:10)
        for (x in grep('position|length|frequency|surprisal', names(d))) d[[x]] <- c(scale(d[[x]]))
        coef(summary(lme4::lmer(rt ~ position + length + length1 + length2 + frequency + frequency1
          + frequency2 + surprisal + surprisal1 + surprisal2 + (1 | word) + (1 | token)
          + (surprisal + surprisal1 + surprisal2 || reader), d, REML = FALSE)))""")
    fit = table("fit")
    np.testing.assert_allclose(fit[["estimate", "se"]], theirs.iloc[:, 1:3], rtol=0.01, atol=0.01)
    assert fit.set_index("term").ci_high["frequency"] < 0
    assert "adaptive" not in table("effects")
    assert "frequencies were from wordfreq (en)" in Path("results/study/report.html").read_text()


def test_cross_products_take_words_within_spellings():
    chance = np.random.default_rng(0)
    rows = pd.DataFrame({"token": np.arange(1200) // 8, "reader": np.arange(1200) % 8})
    rows["word"], rows["x"] = rows.token % 23, chance.normal(size=150)[rows.token]
    rows["y"] = chance.normal(size=1200) + rows.x * chance.normal(size=8)[rows.reader]
    for name in ("token", "word", "reader"):
        rows["y"] += chance.normal(size=150)[rows[name]]
    rows = rows.sample(frac=0.7, random_state=0)
    formula = "y ~ x + (1 + x || reader) + (1 | word) + (1 | token)"
    plain, quick = (fit_model(formula, rows, engine=name) for name in ("lme4", "crossproducts"))
    assert quick.engine == "crossproducts"
    columns = ["estimate", "se", "df"]
    np.testing.assert_allclose(quick.terms[columns], plain.terms[columns], rtol=2e-3)


def test_the_language_is_found_or_the_study_is_refused(tiny_model):
    assert find_language(DUTCH.split(), "text") == "nl"
    assert find_language(text_words().word, "text", ["nl", "en-gb"]) == "en"
    for text, expected in [(GALICIAN, ()), (DUTCH, ["af"]), ("piano taxi radio", ())]:
        with pytest.raises(SimreaderError, match="language is not clear"):
            find_language(text.split(), "text", expected)
    rows = text_words().assign(word=lambda rows: "zq" + rows.word)
    with pytest.raises(SimreaderError, match=r"times.csv.*`frequency: false`"):
        preflight(plan_of(study_of(tiny_model, rows)), ["score"])
    run_study(study_of(tiny_model, rows, frequency=False), *UP_TO_EFFECTS)
    assert "frequency" not in table("effects")


def test_a_formula_gets_what_it_names_and_loses_no_rows_to_the_rest(tiny_model):
    rows = text_words().assign(frequency=7)
    run_study(study_of(tiny_model, rows, fit={"formula": "rt ~ frequency"}), *UP_TO_EFFECTS)
    assert (set(table("effects").frequency), table("effects").zone.min()) == ({7}, 2)
    fit = {"formula": "rt ~ frequency_3 + adaptive"}
    run_study(study_of(tiny_model, text_words(), fit=fit, rate=1), *UP_TO_EFFECTS)
    assert table("effects").zone.min() == 4 and table("effects").frequency_3.notna().all()
    with pytest.raises(SimreaderError, match="give one `rate`"):
        plan_of(study_of(tiny_model, rows, fit=fit))


@pytest.mark.parametrize(
    ("usual", "odd", "limits", "kept"),
    [
        (300, [0, 30, 80, 5000, 5001, 600_000], {}, [0, 80, 5000]),
        (300, [30, 600_000], {"shorter_than": 20}, [30]),
        (300, [30, 600_000], {"longer_than": 1e6}, [600_000]),
        (900, [9000, 9001], {}, [9000]),  # slow readers
        (0.3, [0.1, 4, 600], {}, [0.1, 4]),  # seconds
        (1, [2, 14], {}, [2, 14]),  # counts
    ],
)
def test_impossible_times(usual, odd, limits, kept):
    rows = pd.DataFrame({"reader": "a", "rt": [*odd, *[usual] * 20]})
    reasons = reasons_to_leave_out(rows, Trimming(impossible=True, **limits), {}, {})
    assert list(rows.rt[reasons == ""]) == [*kept, *[usual] * 20]


def test_each_kind_of_time_has_its_own_limits_and_is_counted(tiny_model):
    rows = text_words().assign(rt=150)
    rows.loc[[12, 13, 14, 15], "rt"] = [50, 3000, 7000, 600_000]
    measures = rows.assign(firstfix=rows.rt, gaze=rows.rt, total=rows.rt).drop(columns="rt")
    run_study(study_of(tiny_model, measures, measures=[*measures][-3:]), *UP_TO_EFFECTS)
    times = table("effects").groupby("measure").rt
    assert times.max().to_dict() == {"firstfix": 150, "gaze": 3000, "total": 7000}
    assert set(times.min()) == {150}
    dropped = table("dropped")[["what", "why"]].to_numpy().tolist()
    assert ["2 of 396 times of gaze", "impossibly long (over 5,000 ms)"] in dropped
    means = rows.query("reader == 0").drop(columns="reader")
    run_study(study_of(tiny_model, means), *UP_TO_EFFECTS)
    assert set(table("effects").rt) == {50, 150}
    study = study_of(tiny_model, rows, exclude={"impossible": False, "unknown": False})
    run_study(study, *UP_TO_EFFECTS)
    assert set(table("effects").rt) == set(rows.rt)


@pytest.mark.parametrize(
    "settings",
    [
        {"measures": ["regression"]},
        {"measure": "IA_FIRST_RUN_DWELL_TIME"},
        {"times": {"path": "times.csv", "columns": {"rt": "IA_FIRST_RUN_DWELL_TIME"}}},
    ],
)
def test_a_word_without_a_first_pass_has_no_first_pass_measure(tiny_model, settings):
    rows = text_words().rename(columns={"rt": "IA_FIRST_RUN_DWELL_TIME"})
    rows["IA_SKIP"] = (rows.position == 4).astype(int)
    rows["IA_REGRESSION_OUT"] = (rows.position == 5).astype(int)
    run_study(study_of(tiny_model, rows, **settings), *UP_TO_EFFECTS)
    assert set(table("effects").zone) == {3, 5, 6, 7, 8, 9, 10}


@pytest.mark.parametrize("per", ["trial", "word"])
def test_a_contrasts_people_lose_pauses_and_skipped_words_too(tiny_model, per):
    Path("items.csv").write_text("item,condition,sentence\n1,a,[the] king\n1,b,[a] king\n")
    rows = pd.DataFrame({"reader": range(6), "item": 1, "condition": [*"ababab"], "position": 1})
    rows["IA_FIRST_RUN_DWELL_TIME"] = [300, 310, 320, 330, 20, 600_000]
    rows.assign(IA_SKIP=[1, 0, 0, 0, 0, 0]).to_csv("people.csv", index=False)
    people = {"path": "people.csv", "columns": {"rt": "IA_FIRST_RUN_DWELL_TIME"}, "per": per}
    contrast = {"stimuli": "items.csv", "effect": "a - b", "unknown": "keep", "people": people}
    run_study(adaptive_study(tiny_model, type="contrast", **contrast), *UP_TO_EFFECTS)
    assert list(table("people.effects").rt) == [310, 320, 330]
    assert list(table("people.dropped").why) == [
        "skipped in the first pass",
        "impossibly short (under 80 ms)",
        "impossibly long (over 10,000 ms)",
    ]


def test_seeds_are_pooled_and_a_baseline_changes_nothing_about_them(tiny_model):
    """The n-gram model has a small vocabulary, and so lacks words that the networks know."""
    fit = {"formula": "rt ~ surprisal + (1 | reader)"}
    study = study_of(tiny_model, text_words(), exclude={}, fit=fit)
    study["texts"]["few"] = study["texts"]["en"] | {"vocabulary": 25}
    study["corpora"] = {name: {"mix": {name: 1}, "size": 400} for name in ("en", "few")}
    study["models"] = {"one": {"corpus": "en", "architecture": "srn", "size": 8, "seed": [1, 2]}}
    run_study(study, *UP_TO_EFFECTS, "fit")
    alone, by_model = table("fit"), table("fit.by-model").query("term == 'surprisal'")
    assert list(alone.seeds) == [2, 2]
    assert alone.estimate[1] == pytest.approx(by_model.estimate.mean())
    study["models"]["counts"] = {"corpus": "few", "ngram": 2, "seed": 1}
    study["experiments"]["it"]["models"] = ["one", "counts"]
    run_study(study, *UP_TO_EFFECTS, "fit")
    beside, columns = table("fit"), ["estimate", "se", "p", "n"]
    pd.testing.assert_frame_equal(beside[columns][:2], alone[columns])
    assert set(table("comparison").n) == {beside.n[2]} and 0 < beside.n[2] < alone.n[0]


@pytest.mark.parametrize("shape", SHAPES)
def test_adapting_within_a_passage_reads_each_sentence_after_the_earlier_ones(shape):
    model = random_model(SHAPES[shape], NOUNS)
    passage = [align_passage(model, [NOUNS[:5], NOUNS[3:], NOUNS[::2]])]
    for carry in (False, True):
        fixed, barely = (predict_in_order(model, passage, True, r, carry)[0] for r in (0, 1e-9))
        np.testing.assert_allclose(barely.surprisal, fixed.surprisal, atol=1e-4)
        np.testing.assert_allclose(barely.entropy, fixed.entropy, atol=1e-4)
    adapted = predict_in_order(model, passage, False, 1, False)[0].surprisal

    # One textbook step on the first sentence, and then the second is read on.
    network = copy.deepcopy(model.network)
    tokens = torch.tensor([0, *passage[0].encode(model.vocabulary)])[:, None]
    hidden, state = network(network.embedding(tokens[:6]), network.initial_state(1))
    torch.nn.functional.cross_entropy(network.output(hidden[:, 0]), tokens[1:7, 0]).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
    torch.optim.SGD(network.parameters(), lr=1).step()
    with torch.no_grad():
        if state:
            hidden = network(network.embedding(tokens[6:13]), state)[0]
        else:
            hidden = network.read(network.embedding(tokens[:13]))[6:]
        nats = -network.output(hidden[:, 0]).log_softmax(1).gather(1, tokens[7:14])[:, 0]
    np.testing.assert_allclose(adapted[:6], fixed.surprisal[:6], atol=1e-4)
    np.testing.assert_allclose(adapted[6:13], nats / np.log(2), atol=1e-3)


def test_a_smooth_is_mgcvs_own_with_an_intercept_for_each_spelling():
    chance = np.random.default_rng(0)
    words = pd.DataFrame(
        {"g0": chance.zipf(1.5, 400) % 40, "weight": chance.uniform(0.5, 1.5, 400)}
    )
    words["surprisal"] = chance.uniform(0, 12, 40)[words.g0] + chance.normal(0, 1, 400)
    words["y"] = chance.normal(0, 20, 40)[words.g0] + chance.normal(0, 10, 400) / words.weight**0.5
    assert fit_smooth("y ~ 1", words, "surprisal")[0]["p_nonlinear"] < 1e-4
    assert fit_smooth("y ~ 1 + (1 | g0)", words, "surprisal")[0]["p_nonlinear"] > 0.05
    words["y"] += 2 * (words.surprisal - 6) ** 2
    facts, curve = fit_smooth("y ~ 1 + (1 | g0)", words, "surprisal")
    words.to_csv("d.csv")
    curve.to_csv("curve.csv")
    theirs = r_table("""d <- transform(read.csv('d.csv'), g0 = factor(g0))
        m <- mgcv::gam(y ~ s(surprisal) + s(g0, bs = 're'), data = d, weights = weight, method = 'REML')
        grid <- data.frame(surprisal = read.csv('curve.csv')$x, g0 = d$g0[1])
        as.data.frame(predict(m, grid, se.fit = TRUE, exclude = 's(g0)'))""")
    assert facts["p_nonlinear"] < 1e-4
    np.testing.assert_allclose(curve.estimate, theirs.fit, atol=0.3)
    np.testing.assert_allclose(curve.ci_high - curve.estimate, 1.96 * theirs["se.fit"], rtol=0.03)
