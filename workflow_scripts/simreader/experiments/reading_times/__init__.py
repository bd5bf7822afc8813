"""Perplexity and regressions on reading times, with and without adaptation."""

from simreader.experiments import Kind, Versions

from .plan import plan_reading_times
from .schema import ReadingTimes

KIND = Kind(ReadingTimes, plan_reading_times, Versions(scores=2, effects=5, figure=1))
