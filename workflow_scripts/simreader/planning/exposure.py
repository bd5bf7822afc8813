"""Makes the corpora that an experiment compares equally large, unless the study gives their sizes.

Otherwise a difference between two groups of models could come from how much each has read.
"""

from collections import defaultdict
from collections.abc import Iterator

from simreader.config import model_groups as groups
from simreader.config.schema import Study


def limiting_texts(study: Study) -> dict[str, list[str]]:
    """Return, for each corpus, the other texts that it must be no larger than."""
    unsized = {
        name
        for name, corpus in study.corpora.items()
        if corpus.size is None and corpus.fraction is None
    }
    of_networks = {
        name
        for group in study.models.values()
        if isinstance(group, groups.Grid)
        for name in group.corpus
    }
    limits = {name: set(corpus.mix) for name, corpus in study.corpora.items()}
    # The corpus of an n-gram baseline follows the networks' corpora, and never cuts them down.
    followers = [
        (name, other)
        for compared in _compared_corpora(study)
        for name in compared & unsized
        for other in compared & unsized
        if other in of_networks or name not in of_networks
    ]
    # A corpus that is cut down in one experiment cuts down its rivals in another.
    while behind := [pair for pair in followers if not limits[pair[1]] <= limits[pair[0]]]:
        for name, other in behind:
            limits[name] |= limits[other]
    return {
        name: sorted(text for text in texts if _may_be_smaller(study, text, name))
        for name, texts in limits.items()
    }


def _compared_corpora(study: Study) -> Iterator[set[str]]:
    """Yield each set of corpora that an experiment compares. Stages are compared one by one."""
    for experiment in study.experiments.values():
        by_stage: dict[tuple[int, int], set[str]] = defaultdict(set)
        for group in experiment.models:
            stages = _stages(study, group)
            for number, corpora in enumerate(stages):
                by_stage[number, len(stages)].update(corpora)
        yield from by_stage.values()


def _stages(study: Study, name: str, later: tuple[str, ...] = ()) -> list[list[str]]:
    """Return a group's corpora in each stage of training. A model from elsewhere has none."""
    # The planner refuses a missing group, and stages that go round in a circle.
    group = None if name in later else study.models.get(name)
    if isinstance(group, groups.Forgetful):
        return _stages(study, group.like, (name, *later))
    if isinstance(group, groups.Grid) and group.after:
        return [*_stages(study, group.after, (name, *later)), group.corpus]
    if isinstance(group, groups.Grid | groups.Ngrams):
        return [group.corpus]
    return [[]]


def _may_be_smaller(study: Study, text: str, name: str) -> bool:
    """Return whether a text is none of a corpus's own, and is not known to be as large as those."""
    corpus = study.corpora[name]
    if text in corpus.mix or text not in study.texts:
        return False
    sizes = [study.texts[own].sentences for own in corpus.mix if own in study.texts]
    stated = [size for size in sizes if size]
    sentences = study.texts[text].sentences
    return not (corpus.shares == "sentences" and stated and sentences and sentences >= min(stated))
