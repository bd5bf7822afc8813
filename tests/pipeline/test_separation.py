"""Hidden states, and their separation beside a contrast's effect."""

import math

import numpy as np
import pytest
import torch

from simreader import api
from simreader.experiments.separation.measure import hidden_states
from support.contrast_studies import study_of, tiny_table, with_separation
from support.helpers import SHAPES, random_model, run_study


@pytest.mark.parametrize("architecture", SHAPES)
def test_a_hidden_state_is_the_one_that_predicts_the_next_word(architecture):
    model = random_model(SHAPES[architecture])
    token_ids = range(2, 12)
    sentence = [f"w{token_id}" for token_id in token_ids]
    states = hidden_states(model, [sentence, ["w3", "zzqx", "w4"]])
    assert list(states.words) == [*sentence, "w3", "w4"]

    next_ids = token_ids[1:]
    states_before = torch.tensor(states.vectors[: len(next_ids)]).float()
    log_probs = model.network.output(states_before).log_softmax(1).detach()
    surprisals = -log_probs[range(len(next_ids)), next_ids] / math.log(2)
    expected = api.score(model, " ".join(sentence)).surprisal[1:]
    np.testing.assert_allclose(surprisals, expected, atol=1e-4)


def test_each_models_separation_stands_beside_its_effect():
    run_study(with_separation(study_of(grid={"seed": [1, 2, 3]}), effects="cognates"))
    separations = tiny_table("apart.effects")
    mean_effects = tiny_table("cognates.effects").groupby("model", sort=False).effect.mean()
    assert list(separations.effect_cognates) == pytest.approx(list(mean_effects))
    assert separations.separation.nunique() == 3
    assert list(tiny_table("apart.fit-effect_cognates").term) == ["(Intercept)", "separation"]
