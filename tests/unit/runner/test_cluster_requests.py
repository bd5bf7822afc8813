"""A profile's settings for GPUs become the resources of the Slurm plugin."""

import pytest

from simreader.core import SimreaderError
from simreader.runner.cluster import gpu_request


@pytest.mark.parametrize(
    ("settings", "resources"),
    [
        ({}, {"gpu": 1}),
        ({"gpu_partition": "cards"}, {"slurm_partition": "cards", "gpu": 1}),
        ({"gpu_gres": "gpu:a100:1"}, {"gres": "gpu:a100:1"}),
    ],
)
def test_a_job_asks_for_exactly_one_card(settings, resources):
    assert gpu_request(settings) == resources


def test_a_card_cannot_be_named_in_two_ways():
    with pytest.raises(SimreaderError, match="give `gpu_gres` or `gpu_model`"):
        gpu_request({"gpu_gres": "gpu:1", "gpu_model": "a100"})
