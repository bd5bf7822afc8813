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

REFLEXIVES = {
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


def write_materials():
    """Write a text in which a reflexive agrees with a subject too far back for a bigram to see."""
    verbs = [f"v{number}" for number in range(15)]
    places = [f"p{number}" for number in range(20)]
    lines = [
        f"{subject} {verb} {REFLEXIVES[subject]} in {place} ."
        for subject, verb, place in itertools.product(REFLEXIVES, verbs, places)
    ]
    shuffled = random.Random(0).sample(lines, len(lines))
    Path("text.txt").write_text("\n".join(shuffled))

    rows = []
    for verb in verbs[:8]:
        for condition, reflexive in (("match", "himself"), ("clash", "herself")):
            sentence = f"he {verb} [{reflexive}] in p1 ."
            rows.append({"item": verb, "condition": condition, "sentence": sentence})
    pd.DataFrame(rows).to_csv("items.csv", index=False)
    Path("claims.csv").write_text(CLAIMS)


def study_of(*architectures):
    """Return a study of `good` networks, of `useless` ones that learn too slowly, or of both."""
    write_materials()
    lstm = {
        "type": "lstm",
        "layers": 1,
        "bptt": 7,
        "batch_size": 8,
        "epochs": 3,
        "dropout": 0,
        "optimiser": "adamw",
    }
    experiment = {
        "type": "contrast",
        "models": "m",
        "stimuli": "items.csv",
        "effect": "clash - match",
    }
    if len(architectures) > 1:
        formula = "effect ~ 0 + architecture + (1 | item) + (1 | model)"
        experiment["fits"] = {"each": {"formula": formula}}
    return {
        "name": "s",
        "texts": {"en": {"language": "en", "sources": {"path": "text.txt", "format": "tokenised"}}},
        "corpora": {"c": {"mix": {"en": 1}}},
        "architectures": {
            "good": lstm | {"learning_rate": 0.03},
            "useless": lstm | {"learning_rate": 3e-4},
        },
        "models": {"m": {"corpus": "c", "architecture": list(architectures), "size": 16}},
        "experiments": {"x": experiment},
        "scorecard": "claims.csv",
    }


@pytest.fixture(scope="module")
def finished_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("competence")
    with working_in(folder):
        run_study(study_of("good", "useless"))
    return folder


@pytest.fixture
def in_finished_study(finished_folder, monkeypatch):
    monkeypatch.chdir(finished_folder)


def table(name):
    return read_table(Path(f"results/s/tables/{name}.tsv"))


def first_finding(study="s"):
    page = Path(f"results/{study}/report.html").read_text()
    return html.unescape(re.search('<p class="told">(.*?)</p>', page, re.DOTALL)[1])


def between(text, start, end):
    return text.partition(start)[2].partition(end)[0]


def claims_of(study):
    return read_claims(plan_of(study).of_step("scorecard")[0].spec.claims)


def test_a_useless_rate_is_said_first_in_the_finding_and_marks_tables_and_figures(
    in_finished_study,
):
    assert list(table("x.competence").learned) == [True] * 3 + [False] * 3
    assert first_finding().startswith(
        "These models have not learned English: “useless” (perplexity"
    )
    for path in ("tables/x.fit.tsv", "figures/x.txt", "figures/x.svg"):
        assert "not learned" in Path("results/s", path).read_text()


def test_only_the_claims_that_rest_on_such_models_are_not_testable(in_finished_study):
    card = table("scorecard").set_index("id")
    assert card.verdict.to_dict() == {
        "good": "agrees",
        "bad": "not testable",
        "gap": "not testable",
        "after": "agrees",
        "wrong": "differs",
        "rests": "not testable",
        "much": "smaller",
    }
    assert "bigram" in card.detail["bad"]
    assert card.detail["rests"] == "the effect that it presupposes was not found"
    page = Path("results/s/report.html").read_text().partition('<section id="scorecard">')[2]
    assert (
        page.index("The useless one") < page.index('class="tally"') < page.index("Their difference")
    )
    assert "differs</span>" not in between(page, 'class="tally"', "</p>")


def test_models_that_pass_get_no_mark(in_finished_study):
    run_study(study_of("good") | {"name": "good"})
    assert read_table(Path("results/good/tables/x.competence.tsv")).learned.all()
    page = Path("results/good/report.html").read_text()
    assert "not learned" not in between(page, "<main>", 'id="scorecard"')
    assert first_finding("good").startswith("Surprisal was higher in the clash")


def test_the_perplexities_are_those_that_training_and_stored_ngram_models_record(in_finished_study):
    study = study_of("good") | {"name": "counted"}
    study["models"]["counts"] = {"corpus": "c", "ngram": [1, 2, 5]}
    run_study(study, "import", "summary")
    recorded = read_table(Path("results/counted/tables/models.tsv")).test_perplexity_en
    check = table("x.competence")
    in_check = [*check.loc[0, ["unigram", "bigram", "fivegram"]], *check.perplexity[:3]]
    assert in_check == pytest.approx(list(recorded), rel=1e-5)

    items = pd.read_csv("items.csv").sentence.str.replace(r"[][]", "", regex=True)
    for order, effect in zip((1, 5), table("x.baselines").effect, strict=True):
        model = api.load_model(next(Path("results/models").glob(f"{order}-gram-*")))
        bits = api.score(model, list(items)).query("position == 3").surprisal.to_numpy()
        clash_minus_match = bits[1::2] - bits[::2]
        assert effect == pytest.approx(np.mean(clash_minus_match), abs=1e-6)


def test_a_bilingual_model_is_checked_in_the_languages_that_it_is_tested_in():
    def checked_languages(**settings):
        study = study_of("good")
        study["texts"]["nl"] = {"language": "nl", "sources": "demo-dutch"}
        study["corpora"]["c"]["mix"]["nl"] = 1
        study["experiments"]["x"] |= settings
        jobs = plan_of(study).of_step("score")
        return [job.spec.language for job in jobs if job.name.startswith("competence")]

    assert checked_languages() == ["en", "nl"]
    assert checked_languages(language="nl") == ["nl"]
    assert checked_languages(stimuli={"path": "items.csv", "language": "en"}) == ["en"]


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
    fit = pd.DataFrame({"term": terms.split(), "reference": "architecture=a"})
    write_table(Path("x.fit.tsv"), fit)
    competence = pd.DataFrame({"architecture": list("abc"), "learned": False})
    write_table(Path("x.competence.tsv"), competence)
    claim = claims_of(study_of("good"))[2]
    failed = Evidence(["x.fit.tsv", "x.competence.tsv"]).failed_models(claim, {"term": term})
    assert "".join(failed.architecture) == behind


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",main,", ",chief,", "`role` is 'chief'"),
        (",,good", ",,god", "no earlier verdict has the id 'god'"),
    ],
)
def test_a_faulty_role_or_premise_is_named(old, new, message):
    study = study_of("good")
    Path("claims.csv").write_text(CLAIMS.replace(old, new))
    with pytest.raises(SimreaderError, match=message):
        claims_of(study)
