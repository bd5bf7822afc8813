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
WIDE_LSTM = NetworkSpec(type="lstm", size=256, layers=1, dropout=0.2)
EOS = 0


@pytest.mark.parametrize("shape", [*SHAPES.values(), WIDE_LSTM], ids=str)
@pytest.mark.parametrize("length", [2, 20])
def test_each_sentence_is_read_as_if_it_followed_the_lead_in(shape, length):
    model = random_model(shape)
    lead_in, *sentences = random_sentences([length, 3, 9, 1])
    passages = [np.r_[lead_in, EOS, sentence] for sentence in sentences]
    in_one_go = predict(model.network, passages, EOS)
    expected = [prediction.surprisal[length + 1 :] for prediction in in_one_go]

    model.network.start_after(np.r_[EOS, lead_in])
    predictions = predict(model.network, sentences, EOS)
    for prediction, surprisal in zip(predictions, expected, strict=True):
        assert prediction.surprisal == pytest.approx(surprisal, abs=1e-3)
    first = AdaptiveReader(model, rate=0.1).read(sentences)[0]
    assert first.surprisal == pytest.approx(expected[0], abs=1e-3)


def contrast_study(model, stimuli, **settings):
    return adaptive_study(
        model, type="contrast", stimuli=stimuli, effect="control - cognate", **settings
    )


def surprisals(study):
    run_study(study, "text", "import", "score", "effects")
    return list(read_table(Path("results/study/tables/it.surprisals.tsv")).surprisal)


def test_a_file_gives_what_the_same_context_in_every_item_gives(tiny_model):
    header, *rows = ITEMS.splitlines()
    Path("plain.tsv").write_text(ITEMS)
    rows_with_context = [f"{row}\t{LEAD_IN}" for row in rows]
    Path("context.tsv").write_text("\n".join([f"{header}\tcontext", *rows_with_context]))
    Path("before.txt").write_text(LEAD_IN)
    with_lead_in = surprisals(contrast_study(tiny_model, "plain.tsv", lead_in="before.txt"))
    with_context = surprisals(contrast_study(tiny_model, "context.tsv"))
    with_neither = surprisals(contrast_study(tiny_model, "plain.tsv"))
    assert with_lead_in == pytest.approx(with_context, abs=1e-5)
    assert with_lead_in != pytest.approx(with_neither, abs=1e-4)


def test_more_tries_keep_the_stretch_that_suits_the_text_best(tiny_model, monkeypatch):
    plan = run_study(contrast_study(tiny_model, "demo-cognates"), "text")
    text = next(job.folder for job in plan.of_step("text") if job.name.startswith("en-all"))
    model = load_model(tiny_model)
    surprisal_after = {}

    def recording_predict(network, *arguments):
        predictions = predict(network, *arguments)
        bits = np.concatenate([prediction.surprisal for prediction in predictions])
        surprisal_after[tuple(network.lead_in)] = bits.mean()
        return predictions

    monkeypatch.setattr("simreader.experiments.base.lead_in.predict", recording_predict)
    read_lead_in(model, LeadInSpec(text=text, language="en", sentences=2, tries=8))
    assert len(set(surprisal_after.values())) == 8
    assert tuple(model.network.lead_in) == min(surprisal_after, key=surprisal_after.get)
    with pytest.raises(SimreaderError, match="too few"):
        read_lead_in(model, LeadInSpec(text=text, language="en", sentences=10**6))


@pytest.mark.parametrize(
    ("lead_in", "message"),
    [
        ({}, "either a `path` or a `text`"),
        ({"text": "em"}, "there is no text 'em'"),
        ("lost.txt", "no file was found"),
    ],
)
def test_a_faulty_lead_in_is_named(tiny_model, lead_in, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(contrast_study(tiny_model, "demo-cognates", lead_in=lead_in))
