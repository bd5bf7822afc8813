"""Says what a study file can write under an experiment of this kind."""

from simreader.experiments import BaseExperiment


class Length(BaseExperiment):
    """An experiment on length has these keys, beside `models`, `title`, `fit` and the like."""

    sentences: str  # the path of a table with the columns `item` and `sentence`
