"""The files of claims that come with simreader, beside their papers and our studies."""

import math
from pathlib import Path

import pytest

from simreader.corpora.registry import RESOURCES
from simreader.runner.plan_study import plan_study
from simreader.scorecard.claims import read_claims
from support.helpers import ROOT
from support.scorecards import scorecard_of, sheet


def bundled_claims(name):
    return read_claims([sheet(RESOURCES / f"claims/{name}.tsv")])


@pytest.mark.parametrize("study", ["pilot", "cognates", "papers", "l2-readers", "l2-readers-full"])
def test_our_studies_have_every_table_that_their_claims_name(study):
    spec = plan_study(ROOT / f"studies/{study}.yaml").of_step("scorecard")[0].spec
    named = set()
    for claim in read_claims(spec.claims):
        named |= {claim.table, claim.with_model} - {""}
    lacking = named - {Path(table).stem for table in spec.evidence}
    # The pilot has only one size, so it leaves out the fits of trends over sizes.
    over_sizes = {"illusion.fit-curved", "illusion.fit-three-way", "illusion.fit-three-way-paper"}
    assert lacking == (over_sizes if study == "pilot" else set())
    assert not spec.is_generated


@pytest.mark.parametrize(
    ("claim", "better"), [("ppl-lstm", "lstm"), ("ppl-transformer", "transformer")]
)
@pytest.mark.parametrize(("elsewhere", "verdict"), [(90, "agrees"), (110, "differs")])
def test_one_corpus_cannot_outweigh_the_others(claim, better, elsewhere, verdict):
    models = {
        "group": ["grid"] * 8,
        "corpus": ["dutch", "english", "balanced", "unbalanced"] * 2,
        "architecture": [better] * 4 + ["srn"] * 4,
        "valid_perplexity": [elsewhere] * 3 + [400] + [100] * 3 + [600],
    }
    scorecard = scorecard_of(RESOURCES / "claims/roslund-2022.tsv", tables={"models": models})
    assert scorecard.set_index("id").verdict[claim] == verdict


@pytest.mark.parametrize(
    ("name", "paper", "count"),
    [("roslund-2022", "roslund-matusevych-2022", 35), ("choi-2022", "choi-park-2022", 28)],
)
def test_each_published_number_is_in_its_paper(shared, name, paper, count):
    text = (shared / f"papers/{paper}.txt").read_text()
    sums = ("cog-shown-srn", "cog-shown-lstm")  # of two published coefficients
    with_number = [claim for claim in bundled_claims(name) if not math.isnan(claim.estimate)]
    quoted = [claim for claim in with_number if claim.id not in sums]
    assert len(quoted) == count
    for claim in quoted:
        assert f"{claim.estimate:.2f}".removesuffix("0") in text, claim.id
        assert claim.p.lstrip("<") in text, claim.id


@pytest.mark.parametrize("name", ["roslund-2022", "choi-2022"])
def test_each_bound_is_half_of_an_effect_that_the_paper_found(name):
    claims = bundled_claims(name)
    halves = {claim.margin for claim in claims if claim.finding in ("positive", "negative")}
    bounds = {claim.bound for claim in claims if not math.isnan(claim.bound)}
    assert bounds
    assert bounds <= halves
