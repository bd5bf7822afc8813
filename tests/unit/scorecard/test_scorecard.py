"""Claims files, and the verdicts that follow from them."""

from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.runner.preflight import preflight
from support.helpers import plan_of, tiny_study
from support.scorecards import scorecard_of

# These name the made-up tables of `support/scorecards.py`.
TERM_A = {
    "found": "positive",
    "published": 1.2,
    "table": "it.paper",
    "rows": "corpus=in turn; term=a",
}
TERM_B = TERM_A | {"rows": "corpus=in turn; term=b"}
LOSS = {"table": "it.effects", "column": "loss"}


def judged(*claims, is_generated=False):
    """Write these claims to a file, and return their scorecard."""
    pd.DataFrame(claims).assign(claim="It is so").to_csv("claims.csv", index=False)
    return scorecard_of("claims.csv", is_generated)


def test_the_fit_with_the_model_term_decides_and_the_papers_stands_beside_it():
    rows = judged(TERM_A | {"with_model": "it.model"}, TERM_B | {"with_model": "it.model"}, TERM_B)
    assert list(rows.ours) == ["1.00 [−0.10, 2.10]", "0.10 [−0.30, 0.50]", "0.10 [−0.20, 0.40]"]
    assert list(rows.verdict) == ["inconclusive", "differs", "inconclusive"]
    assert list(rows.detail) == ["too wide", "absent", "not converged"]
    assert list(rows.verdict_with_model) == ["inconclusive", "differs", ""]
    assert list(rows.ours_as_published) == ["1.00 [0.50, 1.50]", "0.10 [−0.20, 0.40]", ""]
    assert list(rows.verdict_as_published) == ["agrees", "inconclusive", ""]
    assert list(rows.changes_with_model) == ["True", "True", "False"]


@pytest.mark.parametrize(
    ("sizes", "verdict", "detail"), [(3, "inconclusive", "too few sizes"), (4, "agrees", "")]
)
def test_a_trend_needs_four_sizes_in_its_own_corpus(sizes, verdict, detail):
    fit = {
        "corpus": ["a"],
        "term": ["x:log_size"],
        "estimate": [1],
        "ci_low": [0.5],
        "ci_high": [2],
    }
    effects = {"corpus": ["a"] * sizes + ["b"] * 5, "size": [*range(sizes), *range(10, 15)]}
    claim = TERM_A | {"claim": "x", "table": "it.fit", "rows": "corpus=a; term=x:log_size"}
    pd.DataFrame([claim]).to_csv("c.csv", index=False)
    row = scorecard_of("c.csv", tables={"it.fit": fit, "it.effects": effects}).iloc[0]
    assert (row.verdict, row.detail) == (verdict, detail)
    assert row.ours == "1.00 [0.50, 2.00]"


def test_the_other_order_is_shown_and_does_not_count():
    row = judged(TERM_A | {"beside": "corpus=joined"}).iloc[0]
    assert (row.verdict, row.verdict_beside) == ("agrees", "differs")
    assert row.ours_beside == "−1.00 [−1.50, −0.50]"


def test_a_null_agrees_only_within_its_bound():
    null = TERM_B | {"found": "none", "table": "it.model"}
    rows = judged(null | {"bound": "0,6"}, null | {"bound": "0,4"}, null)
    assert list(rows.verdict) == ["agrees", "inconclusive", "inconclusive"]
    assert list(rows.detail) == ["", "too wide", "no bound"]
    assert rows.why[0] == "The bound is 0.6."


def test_directions_take_means_and_the_hardest_rival():
    rows = judged(
        LOSS | {"found": "lower", "rows": "rate=0.2", "against": "rate=0|2|200"},
        LOSS | {"found": "lower", "rows": "rate=2", "against": "rate=0|0,2"},
        LOSS | {"found": "higher", "rows": "rate=200", "against": "rate=0"},
        LOSS | {"found": "lower", "rows": "rate=0.2|2|200", "against": "rate=0"},
    )
    assert list(rows.verdict) == ["agrees", "differs", "agrees", "differs"]
    assert set(rows.detail) == {"no interval"}
    assert rows.ours[0] == "3.50 against 3.60"
    assert rows.ours[3] == "3 parts (agrees: 2, differs: 1)"


def test_a_claim_of_parts_follows_them():
    rows = judged(
        TERM_A | {"id": "a", "with_model": "it.model"},
        TERM_B | {"id": "b", "table": "it.model"},
        TERM_A | {"id": "c", "table": "absent"},
        *({"found": "all", "parts": parts} for parts in ("a", "a c", "A, b, c")),
    )
    assert list(rows.verdict[3:]) == ["inconclusive", "not run", "differs"]
    assert list(rows.detail[3:]) == ["too wide", "", "absent"]
    assert rows.verdict_as_published[3] == "agrees"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"table": "it.fit"}, "no table it.fit"),
        ({"table": ""}, "No table measures this"),
        ({"rows": "corpas=joined"}, "Did you mean 'corpus'"),
        ({"rows": "corpus=dutch"}, "no row with corpus=dutch"),
        ({"rows": "term=a"}, "2 rows of it.paper match"),
        ({"table": "it.failed", "rows": "term=a"}, "too few rows"),
    ],
)
def test_what_cannot_be_judged_is_not_run_and_says_why(change, why):
    row = judged(TERM_A | change).iloc[0]
    assert row.verdict == "not run"
    assert why in row.why


def test_scale_is_described_and_not_judged():
    scale = {"found": "scale", "published": "1,000", "table": "it.effects"}
    rows = judged(scale | {"column": "rate"}, scale | {"column": "count(rate)"})
    assert rows[["published", "ours", "verdict"]].to_numpy().tolist() == [
        ["1,000", "0, 0.2, 2, 200", ""],
        ["1,000", "4", ""],
    ]


def test_generated_data_get_no_verdict():
    claim = TERM_A | {"id": "a", "with_model": "it.model", "beside": "corpus=joined"}
    rows = judged(claim, {"found": "all", "parts": "a"}, is_generated=True)
    assert set(rows.verdict) == {"no verdict"}
    assert not rows.map(lambda cell: "agrees" in cell or "differs" in cell).any(axis=None)
    assert list(rows.changes_with_model) == ["False", "False"]
    assert plan_of(tiny_study(scorecard="choi-2022")).of_step("scorecard")[0].spec.is_generated


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_scorecard():
    Path("saved.csv").write_text(
        "\ufeffMy claims;;;;\r\n\r\nClaim;FOUND;Published;Table;Rows\r\n"
        'It is so; Positive ;1,2;IT.paper.tsv;"Corpus = In Turn;term=A;"\r\n;;;;\r\n'
    )
    pd.testing.assert_frame_equal(scorecard_of("saved.csv"), judged(TERM_A))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"found": "postive"}, "Did you mean 'positive'"),
        ({"published": -1}, "`found` is positive, but `published` is -1"),
        ({"published": "1.2*"}, "not a plain number"),
        ({"rows": "corpus=a, term=b"}, "should read like"),
        ({"rows": "corpus"}, "should read like"),
        ({"found": "lower"}, "they need it"),
        ({"found": "all", "parts": "z"}, "no earlier verdict has the id 'z'"),
        ({"bound": 0}, "must be above 0"),
        ({"id": "a"}, "is taken"),
        ({"rows": ";".join(f"c{n}=1|2|3|4" for n in range(30))}, "can have 1,000 cases"),
    ],
)
def test_a_faulty_claim_is_named_before_anything_is_trained(change, message):
    pd.DataFrame([TERM_A | {"id": "a"}, TERM_A | change]).assign(claim="x").to_csv(
        "c.csv", index=False
    )
    with pytest.raises(SimreaderError, match=rf"c\.csv, row 3: .*{message}"):
        preflight(plan_of(tiny_study(scorecard="c.csv")), ["scorecard"])


def test_only_real_ids_are_offered_for_an_unknown_part():
    with pytest.raises(SimreaderError, match=r"the id 'z'\. Choose from: a\.$"):
        judged(TERM_A | {"id": "a"}, TERM_B, {"found": "all", "parts": "z"})


def test_a_misspelt_column_is_refused():
    with pytest.raises(SimreaderError, match="Did you mean 'with_model'"):
        judged(TERM_A | {"with models": "it.model"})
