"""What the shortest reading-time experiment does, on simulated times with a known truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wordfreq

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.materials.frequencies import find_language
from simreader.runner.preflight import preflight
from support.helpers import adaptive_study, plan_of, run_study
from support.noise_times import noise_times
from support.plain_r import r_table
from support.study_tables import table

UP_TO_EFFECTS = ("download", "text", "corpus", "train", "import", "derive", "score", "effects")
DUTCH = "De koning verkocht gisteren de oude lamp aan de bakker, want hij had geen geld meer."
GALICIAN = "Os nenos xogan todas as tardes no xardín e a súa nai mira pola fiestra."


def study_of_times(model, rows, **settings):
    """Write these times, and return a study that takes its text from their words."""
    rows.to_csv("times.csv", index=False)
    settings = {"times": "times.csv", "exclude": {"unknown": False}} | settings
    return adaptive_study(model, type="reading_times", **settings)


def test_the_default_fit_is_plain_lmers_on_predictors_made_apart(tiny_model):
    readers = 5
    rows = noise_times(sentences=20, readers=readers)
    rows["frequency"] = [wordfreq.zipf_frequency(word, "en") for word in rows.word]
    word_intercepts = np.random.default_rng(1).normal(0, 30, len(rows) // readers).repeat(readers)
    rows["rt"] += 200 - 25 * rows.frequency + word_intercepts + 15 * rows.reader
    run_study(study_of_times(tiny_model, rows.drop(columns="frequency")))

    sentences = rows.query("reader == 0").groupby("item").word.agg(" ".join)
    surprisal = api.score(api.load_model(tiny_model), sentences).surprisal.to_numpy()
    rows.assign(surprisal=surprisal.repeat(readers), length=rows.word.str.len()).to_csv("d.csv")
    lmer = r_table("""d <- read.csv('d.csv'); d$token <- paste(d$item, d$position)
        for (x in c('length', 'frequency', 'surprisal')) for (k in 1:2)
          d[[paste0(x, k)]] <- c(rep(NA, 5 * k), head(d[[x]], -5 * k))
        d <- subset(d, position %in% 3:10)
        for (x in grep('position|length|frequency|surprisal', names(d))) d[[x]] <- c(scale(d[[x]]))
        coef(summary(lme4::lmer(rt ~ position + length + length1 + length2 + frequency + frequency1
          + frequency2 + surprisal + surprisal1 + surprisal2 + (1 | word) + (1 | token)
          + (surprisal + surprisal1 + surprisal2 || reader), d, REML = FALSE)))""")
    fit = table("fit")
    np.testing.assert_allclose(fit[["estimate", "se"]], lmer.iloc[:, 1:3], rtol=0.01, atol=0.01)
    assert fit.set_index("term").ci_high["frequency"] < 0
    assert "adaptive" not in table("effects")
    page = Path("results/study/report.html").read_text()
    assert "frequencies were from wordfreq (en)" in page
    assert all(credit in page for credit in ("CC BY-SA 4.0", "SUBTLEX", "wordfreq&nbsp;"))


def test_the_language_is_found_or_the_study_is_refused(tiny_model):
    assert find_language(DUTCH.split(), "text") == "nl"
    assert find_language(noise_times().word, "text", ["nl", "en-gb"]) == "en"
    for text, expected in [(GALICIAN, ()), (DUTCH, ["af"]), ("piano taxi radio", ())]:
        with pytest.raises(SimreaderError, match="language is not clear"):
            find_language(text.split(), "text", expected)
    nonwords = noise_times()
    nonwords["word"] = "zq" + nonwords.word
    with pytest.raises(SimreaderError, match=r"times.csv.*`frequency: false`"):
        preflight(plan_of(study_of_times(tiny_model, nonwords)), ["score"])
    run_study(study_of_times(tiny_model, nonwords, frequency=False), *UP_TO_EFFECTS)
    assert "frequency" not in table("effects")


def test_a_formula_gets_what_it_names_and_loses_no_rows_to_the_rest(tiny_model):
    rows = noise_times().assign(frequency=7)
    run_study(study_of_times(tiny_model, rows, fit={"formula": "rt ~ frequency"}), *UP_TO_EFFECTS)
    assert set(table("effects").frequency) == {7}
    assert table("effects").zone.min() == 2

    fit = {"formula": "rt ~ frequency_3 + adaptive"}
    run_study(study_of_times(tiny_model, noise_times(), fit=fit, rate=1), *UP_TO_EFFECTS)
    assert table("effects").zone.min() == 4
    assert table("effects").frequency_3.notna().all()
    with pytest.raises(SimreaderError, match="give one `rate`"):
        plan_of(study_of_times(tiny_model, rows, fit=fit))


def test_a_users_column_is_no_adaptive_measure_whatever_its_name_starts_with(tiny_model):
    rows = noise_times()
    rows["adaptive_skill"] = rows.item % 4
    fit = {"formula": "rt ~ adaptive_skill + surprisal"}
    run_study(study_of_times(tiny_model, rows, fit=fit, smooth=True), *UP_TO_EFFECTS, "fit")
    assert "adaptive" not in table("effects")
    assert table("smooth").controls[0] == "rt ~ adaptive_skill"


def test_each_kind_of_time_has_its_own_limits_and_is_counted(tiny_model):
    rows = noise_times().assign(rt=150)
    rows.loc[[12, 13, 14, 15], "rt"] = [50, 3000, 7000, 600_000]
    eye_measures = rows.assign(firstfix=rows.rt, gaze=rows.rt, total=rows.rt).drop(columns="rt")
    study = study_of_times(tiny_model, eye_measures, measures=["firstfix", "gaze", "total"])
    run_study(study, *UP_TO_EFFECTS)
    times = table("effects").groupby("measure").rt
    assert times.max().to_dict() == {"firstfix": 150, "gaze": 3000, "total": 7000}
    assert set(times.min()) == {150}
    dropped = table("dropped")[["what", "why"]].to_numpy().tolist()
    assert ["2 of 396 times of gaze", "impossibly long (over 5,000 ms)"] in dropped

    means = rows.query("reader == 0").drop(columns="reader")
    run_study(study_of_times(tiny_model, means), *UP_TO_EFFECTS)
    assert set(table("effects").rt) == {50, 150}

    study = study_of_times(tiny_model, rows, exclude={"impossible": False, "unknown": False})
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
    rows = noise_times().rename(columns={"rt": "IA_FIRST_RUN_DWELL_TIME"})
    rows["IA_SKIP"] = (rows.position == 4).astype(int)
    rows["IA_REGRESSION_OUT"] = (rows.position == 5).astype(int)
    run_study(study_of_times(tiny_model, rows, **settings), *UP_TO_EFFECTS)
    assert set(table("effects").zone) == {3, 5, 6, 7, 8, 9, 10}


@pytest.mark.parametrize("per", ["trial", "word"])
def test_a_contrasts_people_lose_pauses_and_skipped_words_too(tiny_model, per):
    items = [f"{item},a,[the] king\n{item},b,[a] king\n" for item in (1, 2, 3)]
    Path("items.csv").write_text("item,condition,sentence\n" + "".join(items))
    rows = pd.DataFrame(
        {
            "reader": [1, 2] * 3,
            "item": [1, 1, 2, 2, 3, 3],
            "condition": list("abbaab"),
            "position": 1,
        }
    )
    rows["IA_FIRST_RUN_DWELL_TIME"] = [300, 310, 320, 330, 20, 600_000]
    rows["IA_SKIP"] = [1, 0, 0, 0, 0, 0]
    rows.to_csv("people.csv", index=False)
    study = adaptive_study(
        tiny_model,
        type="contrast",
        stimuli="items.csv",
        effect="a - b",
        unknown="keep",
        people={"path": "people.csv", "columns": {"rt": "IA_FIRST_RUN_DWELL_TIME"}, "per": per},
    )
    run_study(study, *UP_TO_EFFECTS)
    assert sorted(table("people.effects").rt) == [310, 320, 330]
    assert list(table("people.dropped").why) == [
        "skipped in the first pass",
        "impossibly short (under 80 ms)",
        "impossibly long (over 10,000 ms)",
    ]


def test_seeds_are_pooled_and_a_baseline_changes_nothing_about_them(tiny_model):
    fit = {"formula": "rt ~ surprisal + (1 | reader)"}
    study = study_of_times(tiny_model, noise_times(), exclude={}, fit=fit)
    study["texts"]["few"] = study["texts"]["en"] | {"vocabulary": 25}
    study["corpora"] = {name: {"mix": {name: 1}, "size": 400} for name in ("en", "few")}
    study["models"] = {"one": {"corpus": "en", "architecture": "srn", "size": 8, "seed": [1, 2]}}
    run_study(study, *UP_TO_EFFECTS, "fit")
    alone = table("fit")
    slopes_of_seeds = table("fit.by-model").query("term == 'surprisal'")
    assert list(alone.seeds) == [2, 2]
    assert alone.estimate[1] == pytest.approx(slopes_of_seeds.estimate.mean())

    # The n-gram model has a small vocabulary, and so lacks words that the networks know.
    study["models"]["counts"] = {"corpus": "few", "ngram": 2, "seed": 1}
    study["experiments"]["it"]["models"] = ["one", "counts"]
    run_study(study, *UP_TO_EFFECTS, "fit")
    with_baseline = table("fit")
    columns = ["estimate", "se", "p", "n"]
    pd.testing.assert_frame_equal(with_baseline[columns][:2], alone[columns])
    baseline_rows = with_baseline.n[2]
    assert set(table("comparison").n) == {baseline_rows}
    assert 0 < baseline_rows < alone.n[0]
