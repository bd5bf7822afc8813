"""Models that have not learned the language are said to be so, and others get no such mark."""

import html
import itertools
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table, write_table
from simreader.scorecard.claims import read_claims
from simreader.scorecard.lookup import Evidence
from support.helpers import plan_of, run_study, working_in

SUBJECTS = {
    "he": "himself",
    "she": "herself",
    "they": "themselves",
    "we": "ourselves",
    "it": "itself",
}
CLAIMS = """id,claim,found,published,table,rows,role,needs
good,The good one,positive,2,x.fit-each,term=architecturegood,main,
bad,The useless one,positive,2,x.fit-each,term=architectureuseless,main,
gap,Their difference,negative,-2,x.fit,term=architectureuseless,,
after,It needs the first,positive,2,x.fit-each,term=architecturegood,,good
wrong,The wrong way,negative,-2,x.fit-each,term=architecturegood,control,
rests,It needs the wrong one,positive,2,x.fit-each,term=architecturegood,,wrong
much,A far larger effect,positive,200,x.fit-each,term=architecturegood,,
"""


def study_of(*architectures):
    """A reflexive agrees with a subject that stands too far back for a bigram."""
    verbs, places = [f"v{n}" for n in range(15)], [f"p{n}" for n in range(20)]
    lines = [f"{s} {v} {SUBJECTS[s]} in {p} ." for s, v, p in itertools.product(SUBJECTS, verbs, places)]  # fmt: skip
    Path("text.txt").write_text("\n".join(random.Random(0).sample(lines, len(lines))))
    rows = [
        {"item": verb, "condition": condition, "sentence": f"he {verb} [{word}] in p1 ."}
        for verb in verbs[:8]
        for condition, word in (("match", "himself"), ("clash", "herself"))
    ]
    pd.DataFrame(rows).to_csv("items.csv", index=False)
    Path("claims.csv").write_text(CLAIMS)
    lstm = {"type": "lstm", "layers": 1, "bptt": 7, "batch_size": 8, "epochs": 3, "dropout": 0, "optimiser": "adamw"}  # fmt: skip
    each = {"formula": "effect ~ 0 + architecture + (1 | item) + (1 | model)"}
    experiment = {
        "type": "contrast",
        "models": "m",
        "stimuli": "items.csv",
        "effect": "clash - match",
    }
    return {
        "name": "s",
        "texts": {"en": {"language": "en", "sources": {"path": "text.txt", "format": "tokenised"}}},
        "corpora": {"c": {"mix": {"en": 1}}},
        "architectures": {"good": lstm | {"learning_rate": 0.03}, "useless": lstm | {"learning_rate": 3e-4}},
        "models": {"m": {"corpus": "c", "architecture": list(architectures), "size": 16}},
        "experiments": {"x": experiment | ({"fits": {"each": each}} if architectures[1:] else {})},
        "scorecard": "claims.csv",
    }  # fmt: skip


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with working_in(folder := tmp_path_factory.mktemp("competence")):
        run_study(study_of("good", "useless"))
    return folder


@pytest.fixture
def both(trained, monkeypatch):
    monkeypatch.chdir(trained)


def table(name):
    return read_table(Path(f"results/s/tables/{name}.tsv"))


def told(study="s"):
    page = Path(f"results/{study}/report.html").read_text()
    return html.unescape(re.search('<p class="told">(.*?)</p>', page, re.DOTALL)[1])


def test_a_useless_rate_is_said_first_in_the_finding_and_marks_tables_and_figures(both):
    assert list(table("x.competence").learned) == [True] * 3 + [False] * 3
    assert told().startswith("These models have not learned English: useless (perplexity")
    for path in ("tables/x.fit.tsv", "figures/x.txt", "figures/x.svg"):
        assert "not learned" in Path("results/s", path).read_text()


def test_only_the_claims_that_rest_on_such_models_are_not_testable(both):
    card = table("scorecard").set_index("id")
    assert card.verdict.to_dict() == {
        "good": "agrees", "bad": "not testable", "gap": "not testable", "after": "agrees",
        "wrong": "differs", "rests": "not testable", "much": "smaller",
    }  # fmt: skip
    assert "bigram" in card.detail["bad"] and card.detail["rests"] == "wrong was not found"
    page = Path("results/s/report.html").read_text().partition('<section id="scorecard">')[2]
    assert (
        page.index("The useless one") < page.index('class="tally"') < page.index("Their difference")
    )
    assert "differs</span>" not in page.partition('class="tally"')[2].partition("</p>")[0]


def test_models_that_pass_get_no_mark(both):
    run_study(study_of("good") | {"name": "good"})
    assert read_table(Path("results/good/tables/x.competence.tsv")).learned.all()
    assert "not learned" not in Path("results/good/report.html").read_text().partition("<main>")[2].partition('id="scorecard"')[0]  # fmt: skip
    assert told("good").startswith("Surprisal was higher in the clash")


def test_the_perplexities_are_those_that_training_and_stored_ngram_models_record(both):
    study = study_of("good") | {"name": "counted"}
    study["models"]["counts"] = {"corpus": "c", "ngram": [1, 2, 5]}
    run_study(study, "import", "summary")
    recorded = read_table(Path("results/counted/tables/models.tsv")).test_perplexity_en
    check = table("x.competence")
    ours = [*check.loc[0, ["unigram", "bigram", "fivegram"]], *check.perplexity[:3]]
    assert ours == pytest.approx(list(recorded), rel=1e-5)

    items = pd.read_csv("items.csv").sentence.str.replace(r"[][]", "", regex=True)
    for order, effect in zip((1, 5), table("x.baselines").effect, strict=True):
        model = api.load_model(next(Path("results/models").glob(f"{order}-gram-*")))
        bits = api.score(model, list(items)).query("position == 3").surprisal.to_numpy()
        assert effect == pytest.approx(np.mean(bits[1::2] - bits[::2]), abs=1e-6)


def test_a_bilingual_model_is_checked_in_the_languages_that_it_is_tested_in():
    def checked(**settings):
        study = study_of("good")
        study["texts"]["nl"] = {"language": "nl", "sources": "demo-dutch"}
        study["corpora"]["c"]["mix"]["nl"] = 1
        study["experiments"]["x"] |= settings
        jobs = plan_of(study).of_step("score")
        return [job.spec.language for job in jobs if job.name.startswith("competence")]

    assert checked() == ["en", "nl"]
    assert checked(language="nl") == ["nl"]
    assert checked(stimuli={"path": "items.csv", "language": "en"}) == ["en"]


@pytest.mark.parametrize(
    ("terms", "term", "behind"),
    [
        ("(Intercept) architectureb architecturec", "(Intercept)", "a"),
        ("(Intercept) architectureb architecturec", "architectureb", "ab"),
        ("architecturea architectureb architecturec", "architectureb", "b"),
        ("architecturea:log_size architecturec:log_size", "architecturec:log_size", "c"),
    ],
)
def test_a_coefficient_rests_on_its_own_level_and_on_any_reference(terms, term, behind):
    write_table(Path("x.fit.tsv"), pd.DataFrame({"term": terms.split(), "reference": "architecture=a"}))  # fmt: skip
    write_table(Path("x.competence.tsv"), pd.DataFrame({"architecture": list("abc"), "learned": False}))  # fmt: skip
    study = study_of("good")
    claim = read_claims(plan_of(study).of_step("scorecard")[0].spec.claims)[2]
    failed = Evidence(["x.fit.tsv", "x.competence.tsv"]).failed_models(claim, {"term": term})
    assert "".join(failed.architecture) == behind


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(",main,", ",chief,", "`role` is 'chief'"), (",,good", ",,god", "no earlier verdict has the id 'god'")],
)  # fmt: skip
def test_a_faulty_role_or_premise_is_named(old, new, message):
    study = study_of("good")
    Path("claims.csv").write_text(CLAIMS.replace(old, new))
    with pytest.raises(SimreaderError, match=message):
        read_claims(plan_of(study).of_step("scorecard")[0].spec.claims)
