"""A lead-in gives what reading it and each item in one go would give."""

from pathlib import Path

import numpy as np
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import NetworkSpec
from simreader.core.tables import read_table
from simreader.experiments.base.lead_in import read_lead_in
from simreader.experiments.base.specs import LeadInSpec
from simreader.models.predict import predict
from simreader.models.store import load_model
from simreader.scoring.adaptation import AdaptiveReader
from support.helpers import (
    ITEMS,
    SHAPES,
    adaptive_study,
    plan_of,
    random_model,
    random_sentences,
    run_study,
)

LEAD_IN = "The queen sold the rope. The baker found the key."


@pytest.mark.parametrize("shape", [*SHAPES.values(), NetworkSpec("lstm", 256, 1, 0.2)], ids=str)
@pytest.mark.parametrize("length", [2, 20])
def test_each_sentence_is_read_as_if_it_followed_the_lead_in(shape, length):
    model, (before, *sentences) = random_model(shape), random_sentences([length, 3, 9, 1])
    whole = predict(model.network, [np.r_[before, 0, sentence] for sentence in sentences], 0)
    model.network.start_after(np.r_[0, before])
    for expected, found in zip(whole, predict(model.network, sentences, 0), strict=True):
        assert found.surprisal == pytest.approx(expected.surprisal[length + 1 :], abs=1e-3)
    first = AdaptiveReader(model, rate=0.1).read(sentences)[0]
    assert first.surprisal == pytest.approx(whole[0].surprisal[length + 1 :], abs=1e-3)


def contrast(model, stimuli, **settings):
    return adaptive_study(model, type="contrast", stimuli=stimuli, effect="control - cognate", **settings)  # fmt: skip


def surprisals(study):
    run_study(study, "text", "import", "score", "effects")
    return list(read_table(Path("results/study/tables/it.surprisals.tsv")).surprisal)


def test_a_file_gives_what_the_same_context_in_every_item_gives(tiny_model):
    header, *rows = ITEMS.splitlines()
    Path("plain.tsv").write_text(ITEMS)
    Path("context.tsv").write_text("\n".join([f"{header}\tcontext", *(f"{r}\t{LEAD_IN}" for r in rows)]))  # fmt: skip
    Path("before.txt").write_text(LEAD_IN)
    after = surprisals(contrast(tiny_model, "plain.tsv", lead_in="before.txt"))
    assert after == pytest.approx(surprisals(contrast(tiny_model, "context.tsv")), abs=1e-5)
    assert after != pytest.approx(surprisals(contrast(tiny_model, "plain.tsv")), abs=1e-4)


def test_more_tries_keep_the_stretch_that_suits_the_text_best(tiny_model, monkeypatch):
    plan = run_study(contrast(tiny_model, "demo-cognates"), "text")
    text = next(job.folder for job in plan.of_step("text") if job.name.startswith("en-all"))
    model, tried = load_model(tiny_model), {}

    def noted(network, *arguments):
        predictions = predict(network, *arguments)
        tried[tuple(network.lead_in)] = np.concatenate([p.surprisal for p in predictions]).mean()
        return predictions

    monkeypatch.setattr("simreader.experiments.base.lead_in.predict", noted)
    read_lead_in(model, LeadInSpec(text=text, language="en", sentences=2, tries=8))
    assert len(set(tried.values())) == 8
    assert tuple(model.network.lead_in) == min(tried, key=tried.get)
    with pytest.raises(SimreaderError, match="too few"):
        read_lead_in(model, LeadInSpec(text=text, language="en", sentences=10**6))


@pytest.mark.parametrize(
    ("lead_in", "message"),
    [({}, "either a `path` or a `text`"), ({"text": "em"}, "there is no text 'em'"), ("lost.txt", "no file was found")],
)  # fmt: skip
def test_a_faulty_lead_in_is_named(tiny_model, lead_in, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(contrast(tiny_model, "demo-cognates", lead_in=lead_in))
