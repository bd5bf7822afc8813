"""Names a model that simreader trained elsewhere, in the terms of the study that now uses it.

Results are pooled by a model's corpus and architecture. So a stored model gets the study's names
where it has the same settings, and models that differ never get the same names.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from simreader.config.model_groups import TrainedModels
from simreader.config.schema import Study
from simreader.core.hashing import METHOD_VERSIONS, digest
from simreader.core.model_specs import CorpusSpec, ModelEntry, NetworkSpec, Schedule, mixture_label
from simreader.models.record import ModelRecord
from simreader.planning.architectures import architectures_of, schedule_of, shape_of

_ANY_SIZE = 0  # An architecture's name does not depend on the size.


class StoredModelNamer:
    """A namer serves one study, and remembers the names that it has given to its stored models."""

    def __init__(self, study: Study, corpora: Mapping[str, CorpusSpec]) -> None:
        self._corpora = corpora
        architectures = architectures_of(study)
        self._study_sets_keep = any(architecture.keep for architecture in architectures.values())
        self._settings_by_name: dict[str, tuple[NetworkSpec, Schedule]] = {}
        for name in _trained_architectures(study):
            # The planner of the group reports a name that is not defined.
            if name in architectures:
                shape = shape_of(architectures[name], _ANY_SIZE)
                self._settings_by_name[name] = (shape, schedule_of(architectures[name]))

    def named(self, entry: ModelEntry, record: ModelRecord) -> ModelEntry:
        """Return the entry with the corpus, architecture and seed that the model's record gives."""
        # A model that came from another tool has neither, and goes by its group's name.
        if record.corpus is None or record.seed is None:
            return entry
        corpus_name = self._corpus_name(record.corpus.settings)
        stage_corpora = (corpus_name,) if corpus_name in self._corpora else ()
        entry = replace(entry, corpus=corpus_name, stage_corpora=stage_corpora, seed=record.seed)
        if record.is_ngram:
            model_type = f"{record.shape.size}-gram"
            return replace(entry, architecture=model_type, model_type=model_type)
        if record.after:
            entry = replace(entry, corpus=f"{corpus_name} after {record.after}", stage_corpora=())
        architecture_name = self._architecture_name(record, entry.group)
        return replace(entry, architecture=architecture_name, is_trained_network=True)

    def _corpus_name(self, settings: dict[str, Any]) -> str:
        """Return the study's name for the corpus with these settings, or else make one up."""
        # Each seed has its own draw of one and the same corpus.
        settings = {name: setting for name, setting in settings.items() if name != "draw"}
        key = digest([CorpusSpec.step, METHOD_VERSIONS[CorpusSpec.step], settings])
        for name, corpus in self._corpora.items():
            if corpus.key == key:
                return name
        mixture = mixture_label((part["language"], part["share"]) for part in settings["parts"])
        return f"{mixture}-{key}"

    def _architecture_name(self, record: ModelRecord, group_name: str) -> str:
        """Return the name that this shape and schedule already have, or else give them one."""
        assert isinstance(record.shape, NetworkSpec)
        shape = replace(record.shape, size=_ANY_SIZE)
        settings = (shape, self._recorded_schedule(record))
        for name, known_settings in self._settings_by_name.items():
            if known_settings == settings:
                return name
        is_taken = shape.type in self._settings_by_name
        name = f"{shape.type} of {group_name}" if is_taken else shape.type
        self._settings_by_name[name] = settings
        return name

    def _recorded_schedule(self, record: ModelRecord) -> Schedule:
        """Return a trained network's schedule as the study's architecture would give it."""
        assert record.schedule is not None and record.corpus is not None
        is_ordered = record.corpus.presentation != "shuffled"
        if is_ordered and not self._study_sets_keep:
            # That the last weights were kept then follows from the corpus, not the architecture.
            return replace(record.schedule, keep="best")
        return record.schedule


def _trained_architectures(study: Study) -> list[str]:
    """Return the names of the architectures that the study's own networks have."""
    names = []
    for group in study.models.values():
        if isinstance(group, TrainedModels):
            names += group.architecture
    return names
