"""Findings and sentences for a paper, from made-up tables of estimates."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import write_table
from simreader.experiments.base.estimates.columns import COLUMNS
from simreader.experiments.base.findings import Results
from simreader.figures.labels import Look
from simreader.report.apa import apa_paragraphs
from simreader.report.findings import findings_of
from support.stated_numbers import numbers_not_in

STATEMENTS = {
    "above": "surprisal rose",
    "below": "surprisal fell",
    "unclear": "surprisal did not clearly change",
    "no sound interval": "the fit gave no sound interval",
    "not testable": "this is not testable",
}
ROW = {
    "question": "The effect",
    "label": "readers",
    "term": "mean",
    "estimate": 1.2,
    "ci_low": 0.5,
    "ci_high": 1.9,
    "unit": "bits",
    "se": 0.3,
    "t": 4.0,
    "df": 7.0,
    "p": 0.0052,
    "verdict": "above",
    "role": "finding",
    "seeds": 3,
    "formula": "effect ~ 1 + (1 | item)",
    "engine": "lme4",
    "converged": True,
}


def table_of(*changes):
    rows = pd.DataFrame([ROW | change for change in changes])
    rows["statement"] = rows["verdict"].map(STATEMENTS)
    whom = [column for column in rows if column not in COLUMNS]
    return rows.reindex(columns=[*whom, *COLUMNS])


def summary_of(table):
    write_table(Path("x.estimates.tsv"), table)
    experiment = SimpleNamespace(planted=None, fit=SimpleNamespace(where={}))
    return findings_of(Results(name="x", folder=Path(), experiment=experiment, look=Look()))


def paragraphs_of(table):
    paragraphs = apa_paragraphs(table, Look())
    return [
        " ".join([one.model, *(text.striptags() for text in one.results)]) for one in paragraphs
    ]


def random_table(seed, row_count):
    random = np.random.default_rng(seed)
    rows = []
    for place in range(row_count):
        estimate, se = random.normal(size=2) * 10.0 ** random.integers(-5, 4)
        verdicts = list(STATEMENTS)[: 1 + seed % len(STATEMENTS)]
        rows.append(
            {
                "label": f"group{place}",
                "estimate": estimate,
                "se": abs(se),
                "ci_low": estimate - 2 * abs(se),
                "ci_high": estimate + 2 * abs(se),
                "t": estimate / abs(se),
                "df": random.choice([random.uniform(2, 50), np.inf]),
                "p": random.uniform() ** 6,
                "p_adjusted": min(1, random.uniform(0, 1.3)),
                "adjustment": f"Holm, {row_count} tests",
                "verdict": random.choice(verdicts),
            }
        )
    return table_of(*rows)


@pytest.mark.parametrize("row_count", [1, 3, 5, 54])
@pytest.mark.parametrize("seed", range(5))
def test_a_finding_is_short_and_all_numbers_are_from_the_table(seed, row_count):
    table = random_table(seed, row_count)
    (finding,) = summary_of(table).sentences
    assert len(re.findall(r"\.(?: [A-Z]|$)", finding)) in (1, 2)
    assert len(finding.split()) < 100
    for text in [finding, *paragraphs_of(table)]:
        assert numbers_not_in(table, text) == []
    for verdict, count in table.verdict.value_counts().items():
        if 2 < count < row_count and row_count > 3:
            assert f"{STATEMENTS[verdict]} in {count} of {row_count} groups" in finding.lower()


def test_the_check_of_numbers_sees_one_that_the_table_lacks():
    text = "It was 1.20 bits, 95% CI [0.50, 1.91], t(7) = −4.00, p < .001, in all 2 cases."
    assert numbers_not_in(table_of({}), text) == ["1.91", "−4.00", ".001", "2"]


def test_clear_effects_get_the_first_sentence_and_the_others_the_second():
    unclear = {"label": "natives", "verdict": "unclear", "ci_low": -1, "p_adjusted": 0.4}
    assert summary_of(table_of(unclear, {"label": "learners"})).sentences == [
        "Surprisal rose for learners (1.20 bits, 95% CI [0.50, 1.90], p = .005). Surprisal did not "
        "clearly change for natives (1.20, 95% CI [−1.00, 1.90], adjusted p = .400)."
    ]


def test_no_clear_effect_is_said_of_any_group_and_not_of_all():
    rows = [
        {"label": name, "verdict": "unclear", "estimate": len(name)} for name in "a bb c d".split()
    ]
    assert summary_of(table_of(*rows)).sentences == [
        "Surprisal did not clearly change in any of the 4 groups of models "
        "(estimates of 1.00 to 2.00 bits)."
    ]


def test_one_seed_is_spoken_of_alone():
    table = table_of({"seeds": 1})
    for text in [*summary_of(table).sentences, *paragraphs_of(table)]:
        assert "for one seed alone of readers" in text


def test_the_first_question_and_the_clear_effects_are_stated_and_the_rest_are_named():
    verdicts = dict.fromkeys("ABCDEFG", "unclear") | {"F": "above", "G": "below"}
    rows = [{"question": question, "verdict": verdict} for question, verdict in verdicts.items()]
    summary = summary_of(table_of(*rows))
    assert summary.questions == ["A", "B", "F", "G"]
    assert summary.caveats == ["No clear effect was found for “C”, “D” and “E”."]
    summary = summary_of(table_of(*({"question": question} for question in "ABCDEFGHI")))
    assert len(summary.sentences) == 8
    assert "leaves out “I”" in summary.caveats[0]


def test_a_paragraph_for_a_paper_has_the_model_and_each_test():
    joint = {"label": "all", "estimate": np.nan, "t": np.nan, "f": 5.5, "f_df": 2}
    table = table_of({"averaged_over": "sizes"}, joint, {"role": "detail"})
    assert paragraphs_of(table) == [
        "We analysed the data with a linear mixed-effects model (`effect ~ 1 + (1 | item)`). "
        "Estimates are averaged over sizes. Surprisal rose for readers, estimate = 1.20 bits, "
        "SE = 0.30, 95% CI [0.50, 1.90], t(7) = 4.00, p = .005. "
        "Surprisal rose for all, F(2, 7) = 5.50, p = .005."
    ]
