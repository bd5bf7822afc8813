"""The limits beyond which a time cannot be one of reading."""

import pandas as pd
import pytest

from simreader.core.specs import Trimming
from simreader.materials.reading_times.trimming import reasons_to_leave_out


@pytest.mark.parametrize(
    ("usual", "odd", "limits", "kept"),
    [
        (300, [0, 30, 80, 5000, 5001, 600_000], {}, [0, 80, 5000]),
        (300, [30, 600_000], {"shorter_than": 20}, [30]),
        (300, [30, 600_000], {"longer_than": 1e6}, [600_000]),
        (900, [9000, 9001], {}, [9000]),  # slow readers
        (0.3, [0.1, 4, 600], {}, [0.1, 4]),  # seconds
        (1, [2, 14], {}, [2, 14]),  # counts
    ],
)
def test_the_limits_follow_the_usual_time_unless_they_are_given(usual, odd, limits, kept):
    usual_times = [usual] * 20
    rows = pd.DataFrame({"reader": "a", "rt": odd + usual_times})
    trimming = Trimming(impossible=True, **limits)
    reasons = reasons_to_leave_out(rows, trimming, unusable={}, others={})
    assert list(rows.rt[reasons == ""]) == kept + usual_times
