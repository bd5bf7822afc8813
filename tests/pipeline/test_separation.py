"""Hidden states, and their separation beside a contrast's effect."""

import math

import numpy as np
import pytest
import torch

from simreader import api
from simreader.experiments.separation.measure import hidden_states
from support.contrast_studies import study_of, tiny_table, with_separation
from support.helpers import SHAPES, random_model, run_study


@pytest.mark.parametrize("kind", SHAPES)
def test_a_hidden_state_is_the_one_that_predicts_the_next_word(kind):
    model, sentence = random_model(SHAPES[kind]), [f"w{number}" for number in range(2, 12)]
    states = hidden_states(model, [sentence, ["w3", "zzqx", "w4"]])
    assert list(states.words) == [*sentence, "w3", "w4"]
    logs = model.network.output(torch.tensor(states.vectors[:9]).float()).log_softmax(1).detach()
    bits = -logs[range(9), range(3, 12)] / math.log(2)
    np.testing.assert_allclose(bits, api.score(model, " ".join(sentence)).surprisal[1:], atol=1e-4)


def test_each_models_separation_stands_beside_its_effect():
    run_study(with_separation(study_of(grid={"seed": [1, 2, 3]}), effects="cognates"))
    apart = tiny_table("apart.effects")
    means = tiny_table("cognates.effects").groupby("model", sort=False).effect.mean()
    assert list(apart.effect_cognates) == pytest.approx(list(means))
    assert apart.separation.nunique() == 3
    assert list(tiny_table("apart.fit-effect_cognates").term) == ["(Intercept)", "separation"]
