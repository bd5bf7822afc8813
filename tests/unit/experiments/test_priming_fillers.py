"""The fillers among which a model reads its primes."""

from pathlib import Path

import numpy as np

from simreader.core.specs import InputFile
from simreader.experiments.priming.fillers import raw_filler_sampler


def test_a_model_of_raw_text_gets_its_fillers_as_they_were_written():
    lines = [
        "It isn't Anne's (yet), is it?",
        "We do n't know ( yet ) , Anne 's son said .",
        "The <unk> left .",
    ]
    Path("fillers.txt").write_text("\n".join(lines))
    draw = raw_filler_sampler([InputFile(identity="", path="fillers.txt")], count=2, seed=1)
    assert sorted(draw(np.random.RandomState(0))) == [
        "It isn't Anne's (yet), is it?",
        "We don't know (yet), Anne's son said.",
    ]
