"""The stimulus audit, in `simreader check` and in a run."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from simreader import api
from support.helpers import ITEMS, run_study, simreader, tiny_study, write_study
from support.study_tables import table


def test_the_audit_before_and_after_training():
    extra = "4\tcognate\tThe zzqx sold the [pen].\n4\tcontrol\tThe null sold the [key].\n5\tcognate\tThe queen sold the [lamp].\n"
    Path("items.tsv").write_text(
        re.sub(r"\[(chair|rope|desk|key)\]", "[zzzzzzzzzzzz]", ITEMS + extra)
    )
    study = tiny_study(
        name="study",
        experiments={
            "it": tiny_study()["experiments"]["cognates"]
            | {"stimuli": "items.tsv", "unknown": "keep"}
        },
    )
    before = simreader("check", write_study(study)).stdout
    run_study(study)
    findings = table("audit").set_index("finding")
    assert all(details in before for details in findings.details)
    assert set(findings.index) == {
        "missing condition",
        "duplicate",
        "unknown words",
        "conditions differ in length",
        "conditions differ in frequency",
    }
    assert (
        findings.details["duplicate"]
        == "item 2 (cognate) and item 5 (cognate) are the same sentence"
    )
    assert list(table("dropped").what) == ["item 5"]

    vocabulary = api.load_model(next(Path().glob("results/models/lstm-*"))).vocabulary
    counts = table("counts").set_index(["item", "condition"])
    assert counts.count_nl["1", "cognate"] == vocabulary.counts["nl"][vocabulary.index["piano"]] > 0
    assert counts.loc[("4", "control"), ["rarest_before", "rarest_count_en"]].tolist() == [
        "null",
        0,
    ]

    assert findings["where"]["unknown words"] == "texts.en"
    study["texts"]["en"] |= YAML(typ="safe").load(findings.details["unknown words"])
    run_study(study)
    assert "unknown words" not in set(table("audit").finding)
