"""Claims files, and the verdicts that follow from them."""

import math
import random
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.corpora.registry import RESOURCES
from simreader.runner.plan_study import plan_study
from simreader.runner.preflight import preflight
from simreader.scorecard.claims import read_claims
from simreader.scorecard.verdicts import by_interval
from support.helpers import ROOT, plan_of, tiny_study
from support.scorecards import scorecard_of, sheet


def judged(*claims, is_generated=False):
    pd.DataFrame(claims).assign(claim="It is so").to_csv("claims.csv", index=False)
    return scorecard_of("claims.csv", is_generated)


A = {"found": "positive", "published": 1.2, "table": "it.paper", "rows": "corpus=in turn; term=a"}
B = A | {"rows": "corpus=in turn; term=b"}
LOSS = {"table": "it.effects", "column": "loss"}


@pytest.mark.parametrize(
    ("found", "margin", "low", "high", "verdict", "detail"),
    [
        ("positive", 1, 0.1, 1.2, "agrees", ""),
        ("positive", 1, 0.1, 0.2, "smaller", ""),
        ("positive", 1, -3, -0.1, "differs", "opposite sign"),
        ("positive", 1, -3, 0.99, "differs", "absent"),
        ("positive", 1, -0.1, 1.01, "inconclusive", "too wide"),
        ("positive", math.nan, -0.1, 0.01, "inconclusive", "too wide"),
        ("positive", math.nan, 0.1, 0.2, "agrees", ""),
        ("positive", math.nan, -0.2, -0.1, "differs", "opposite sign"),
        ("none", 0.3, -0.2, 0.2, "agrees", ""),
        ("none", 0.3, 0.1, 0.2, "agrees", ""),
        ("none", 0.3, -5, 5, "inconclusive", "too wide"),
        ("none", 0.3, -0.4, 0.2, "inconclusive", "too wide"),
        ("none", 0.3, 0.1, 0.5, "differs", ""),
        ("none", math.nan, -0.01, 0.01, "inconclusive", "no bound"),
        ("none", math.nan, -0.02, -0.01, "differs", ""),
        ("none", 0.3, math.nan, math.nan, "inconclusive", "no interval"),
        ("not positive", math.nan, -2, -1, "agrees", ""),
        ("not positive", 0.3, -2, 0.2, "agrees", ""),
        ("not positive", 0.3, -1, 2, "inconclusive", "too wide"),
        ("not positive", 0.3, 1, 2, "differs", ""),
    ],
)
def test_the_rule(found, margin, low, high, verdict, detail):
    assert by_interval(found, margin, low, high) == (verdict, detail)


def test_the_rule_is_the_same_in_a_mirror():
    chance = random.Random(0)
    for _ in range(500):
        margin, (low, high) = chance.random(), sorted(chance.gauss(0, 1) for _ in range(2))
        for found in ("positive", "not positive", "none"):
            mirrored = by_interval(found.replace("positive", "negative"), margin, -high, -low)
            assert by_interval(found, margin, low, high) == mirrored


def test_the_fit_with_the_model_term_decides_and_the_papers_stands_beside_it():
    rows = judged(A | {"with_model": "it.model"}, B | {"with_model": "it.model"}, B)
    assert list(rows.ours) == ["1.00 [−0.10, 2.10]", "0.10 [−0.30, 0.50]", "0.10 [−0.20, 0.40]"]
    assert list(rows.verdict) == ["inconclusive", "differs", "inconclusive"]
    assert list(rows.detail) == ["too wide", "absent", "not converged"]
    assert list(rows.verdict_with_model) == ["inconclusive", "differs", ""]
    assert list(rows.ours_as_published) == ["1.00 [0.50, 1.50]", "0.10 [−0.20, 0.40]", ""]
    assert list(rows.verdict_as_published) == ["agrees", "inconclusive", ""]
    assert list(rows.changes_with_model) == ["True", "True", "False"]


@pytest.mark.parametrize(("sizes", "verdict"), [(3, "inconclusive"), (4, "agrees")])
def test_a_trend_needs_four_sizes_in_its_own_corpus(sizes, verdict):
    fit = {
        "corpus": ["a"],
        "term": ["x:log_size"],
        "estimate": [1],
        "ci_low": [0.5],
        "ci_high": [2],
    }
    effects = {"corpus": ["a"] * sizes + ["b"] * 5, "size": [*range(sizes), *range(10, 15)]}
    claim = A | {"claim": "x", "table": "it.fit", "rows": "corpus=a; term=x:log_size"}
    pd.DataFrame([claim]).to_csv("c.csv", index=False)
    row = scorecard_of("c.csv", tables={"it.fit": fit, "it.effects": effects}).iloc[0]
    assert (row.verdict, row.detail) == (verdict, "too few sizes" * (sizes < 4))
    assert row.ours == "1.00 [0.50, 2.00]"


def test_the_other_order_is_shown_and_does_not_count():
    row = judged(A | {"beside": "corpus=joined"}).iloc[0]
    assert (row.verdict, row.verdict_beside) == ("agrees", "differs")
    assert row.ours_beside == "−1.00 [−1.50, −0.50]"


def test_a_null_agrees_only_within_its_bound():
    null = B | {"found": "none", "table": "it.model"}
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
        A | {"id": "a", "with_model": "it.model"},
        B | {"id": "b", "table": "it.model"},
        A | {"id": "c", "table": "absent"},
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
    row = judged(A | change).iloc[0]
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
    claim = A | {"id": "a", "with_model": "it.model", "beside": "corpus=joined"}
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
    pd.testing.assert_frame_equal(scorecard_of("saved.csv"), judged(A))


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
    pd.DataFrame([A | {"id": "a"}, A | change]).assign(claim="x").to_csv("c.csv", index=False)
    with pytest.raises(SimreaderError, match=rf"c\.csv, row 3: .*{message}"):
        preflight(plan_of(tiny_study(scorecard="c.csv")), ["scorecard"])


def test_a_misspelt_column_is_refused():
    with pytest.raises(SimreaderError, match="Did you mean 'with_model'"):
        judged(A | {"with models": "it.model"})


@pytest.mark.parametrize("study", ["pilot", "cognates", "papers", "l2-readers", "l2-readers-full"])
def test_our_studies_have_every_table_that_their_claims_name(study):
    spec = plan_study(ROOT / f"studies/{study}.yaml").of_step("scorecard")[0].spec
    named = {name for claim in read_claims(spec.claims) for name in (claim.table, claim.with_model)}
    lacking = named - {"", *(Path(table).stem for table in spec.evidence)}
    assert lacking == ({"illusion.fit-curved"} if study == "pilot" else set())  # it has one size
    assert not spec.is_generated


@pytest.mark.parametrize(
    ("claim", "column", "better", "worse"),
    [
        ("ppl-lstm", "architecture", "lstm", "srn"),
        ("ppl-transformer", "architecture", "transformer", "srn"),
    ],
)
@pytest.mark.parametrize(("elsewhere", "verdict"), [(90, "agrees"), (110, "differs")])
def test_one_corpus_cannot_outweigh_the_others(claim, column, better, worse, elsewhere, verdict):
    models = {
        "group": ["grid"] * 8,
        "corpus": ["dutch", "english", "balanced", "unbalanced"] * 2,
        column: [better] * 4 + [worse] * 4,
        "valid_perplexity": [elsewhere] * 3 + [400] + [100] * 3 + [600],
    }
    card = scorecard_of(RESOURCES / "claims/roslund-2022.tsv", tables={"models": models})
    assert card.set_index("id").verdict[claim] == verdict


@pytest.mark.parametrize(
    ("claims", "paper", "count"),
    [("roslund-2022", "roslund-matusevych-2022", 35), ("choi-2022", "choi-park-2022", 28)],
)
def test_each_published_number_is_in_its_paper(shared, claims, paper, count):
    text = (shared / f"papers/{paper}.txt").read_text()
    rows = read_claims([sheet(RESOURCES / f"claims/{claims}.tsv")])
    sums = ("cog-shown-srn", "cog-shown-lstm")  # of two published coefficients
    numbers = [claim for claim in rows if not math.isnan(claim.estimate) and claim.id not in sums]
    assert len(numbers) == count
    for claim in numbers:
        assert f"{claim.estimate:.2f}".removesuffix("0") in text, claim.id
        assert claim.p.lstrip("<") in text, claim.id


@pytest.mark.parametrize("claims", ["roslund-2022", "choi-2022"])
def test_each_bound_is_half_of_an_effect_that_the_paper_found(claims):
    rows = read_claims([sheet(RESOURCES / f"claims/{claims}.tsv")])
    halves = {each.margin for each in rows if each.found in ("positive", "negative")}
    bounds = {each.bound for each in rows if not math.isnan(each.bound)}
    assert bounds and bounds <= halves
