"""Claims that name an experiment's table of estimates, which is made up here."""

import pandas as pd
import pytest

from support.scorecards import scorecard_of

ROW = {
    "question": "control − cognate",
    "corpus": "a",
    "versus_corpus": None,
    "term": "mean",
    "estimate": 1.0,
    "ci_low": 0.6,
    "ci_high": 1.4,
    "null": 0,
    "verdict": "above",
    "statement": "there is no penalty",
    "role": "finding",
    "learned": True,
    "converged": True,
}
CHANGES = [
    {},
    {"role": "detail", "estimate": -1.0, "ci_low": -2, "ci_high": -0.5},
    {"corpus": "b", "learned": False},
    {"corpus": "c", "converged": False},
    {"corpus": "d", "verdict": "not testable"},
    {"corpus": "e"},  # Some of its models have failed, but none behind this estimate.
    {"question": "differences", "versus_corpus": "b", "term": "corpus", "learned": False},
    {"question": "accuracy", "estimate": 0.3, "ci_low": 0.2, "ci_high": 0.4, "null": 0.5},
]
TABLES = {
    "it.estimates": [ROW | change for change in CHANGES],
    "it.competence": {
        "label": ["good", "poor", "other"],
        "corpus": ["a", "b", "e"],
        "language": "en",
        "perplexity": [5, 20, 90],
        "bigram": 10,
        "learned": [True, False, False],
    },
}


@pytest.mark.parametrize(
    ("rows", "verdict", "why"),
    [
        ("question=Control - cognate; corpus=a", "agrees", ""),
        ("corpus=a; role=detail", "differs", ""),
        ("corpus=b", "not testable", "“poor” has a perplexity of 20.00"),
        ("corpus=c", "inconclusive", "did not converge"),
        ("corpus=d", "not testable", "There is no penalty."),
        ("corpus=e", "agrees", ""),
        ("term=corpus", "not testable", "“poor”"),
        ("question=accuracy", "differs", "No effect would be 0.50."),
        ("term=mean", "not run", "rows of it.estimates match"),
    ],
)
def test_a_claim_takes_its_estimate_and_what_qualifies_it_from_that_table(rows, verdict, why):
    claim = {"claim": "x", "found": "positive", "published": 0.8, "table": "it.estimates"}
    pd.DataFrame([claim | {"rows": rows}]).to_csv("claims.csv", index=False)
    row = scorecard_of("claims.csv", tables=TABLES).iloc[0]
    assert row.verdict == verdict
    assert why in row.why
    assert row.run == str(verdict != "not run")
