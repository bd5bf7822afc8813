"""Makes the corpora that an experiment compares equally large, unless the study gives their sizes.

Otherwise a difference between two groups of models could come from how much each has read.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from simreader.config.model_groups import (
    AdaptedModels,
    LossyContextModels,
    NgramModels,
    TrainedModels,
)
from simreader.config.schema import Corpus, Study


def limiting_texts(study: Study) -> dict[str, list[str]]:
    """Return, for each corpus, the other texts that it must be no larger than."""
    limits = {name: set(corpus.mix) for name, corpus in study.corpora.items()}
    pairs = list(_followers_and_leaders(study))
    # A corpus that is cut down in one experiment cuts down its rivals in another, and so on.
    has_changed = True
    while has_changed:
        has_changed = False
        for follower, leader in pairs:
            if not limits[leader] <= limits[follower]:
                limits[follower] |= limits[leader]
                has_changed = True
    return {
        name: sorted(text for text in limits[name] if _may_cut_down(study, text, corpus))
        for name, corpus in study.corpora.items()
    }


def _followers_and_leaders(study: Study) -> Iterator[tuple[str, str]]:
    """Yield each pair of corpora of which the first must be no larger than the second."""
    without_size = {
        name
        for name, corpus in study.corpora.items()
        if corpus.size is None and corpus.fraction is None
    }
    read_by_networks: set[str] = set()
    for group in study.models.values():
        if isinstance(group, TrainedModels):
            read_by_networks.update(group.corpus)
    for compared in _compared_corpora(study):
        for follower, leader in permutations(compared & without_size, 2):
            # An n-gram baseline's corpus follows the networks' corpora, and never cuts them down.
            if leader in read_by_networks or follower not in read_by_networks:
                yield follower, leader


def _compared_corpora(study: Study) -> Iterator[set[str]]:
    """Yield each set of corpora that an experiment compares.

    Groups with equally many stages of training are compared stage by stage.
    """
    for experiment in study.experiments.values():
        by_stage: dict[tuple[int, int], set[str]] = defaultdict(set)
        for group_name in experiment.models:
            stages = _corpora_by_stage(study, group_name)
            for number, corpora in enumerate(stages):
                by_stage[number, len(stages)].update(corpora)
        yield from by_stage.values()


def _corpora_by_stage(study: Study, name: str, later: tuple[str, ...] = ()) -> list[list[str]]:
    """Return a group's corpora in each stage of training. A model from elsewhere has none.

    `later` names the groups that have led to this one.
    """
    # The planner of models reports a missing group, and stages that go round in a circle.
    if name in later or name not in study.models:
        return [[]]
    group = study.models[name]
    if isinstance(group, LossyContextModels | AdaptedModels):
        return _corpora_by_stage(study, group.like, (name, *later))
    if isinstance(group, TrainedModels) and group.after:
        return [*_corpora_by_stage(study, group.after, (name, *later)), group.corpus]
    if isinstance(group, TrainedModels | NgramModels):
        return [group.corpus]
    return [[]]


def _may_cut_down(study: Study, text_name: str, corpus: Corpus) -> bool:
    """Say whether a text is none of a corpus's own, and is not known to be as large as those."""
    if text_name in corpus.mix or text_name not in study.texts:
        return False
    sentences = study.texts[text_name].sentences
    if corpus.shares != "sentences" or sentences is None:
        return True
    mixed_texts = [study.texts[name] for name in corpus.mix if name in study.texts]
    stated_sizes = [text.sentences for text in mixed_texts if text.sentences]
    return not stated_sizes or sentences < min(stated_sizes)
