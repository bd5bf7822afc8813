from simreader.experiments import BaseExperiment


class Length(BaseExperiment):
    """Its keys in the study file, beside `models`, `title`, `fit` and `fits`."""

    sentences: str  # a table with the columns `item` and `sentence`
