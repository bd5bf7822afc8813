"""Awkward words for tests of what must hold for any input, and settings that keep those quick."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
WORD = st.text("abTéİß한1.,;|'\"-!()", min_size=1, max_size=6)
WORDS = st.lists(WORD, min_size=1, max_size=8)
