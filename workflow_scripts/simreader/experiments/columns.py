"""The columns that an experiment's table will have, found by reading and checking its materials."""

from pathlib import Path

from simreader.experiments.contrast_effects import effect_columns, read_set
from simreader.experiments.distance import MEASURES
from simreader.experiments.lists import read_lists
from simreader.experiments.passages import read_times, read_words
from simreader.experiments.people import read_trials
from simreader.experiments.pools import read_pools
from simreader.experiments.priming_effects import PRIMING_COLUMNS
from simreader.experiments.reading_effects import own_columns
from simreader.experiments.suite_effects import SUITE_COLUMNS
from simreader.experiments.suite_files import read_suites
from simreader.experiments.trial_effects import TRIAL_COLUMNS
from simreader.study import experiment_specs as specs
from simreader.study.analysis_specs import PeopleEffects, SeparationEffects
from simreader.study.specs import DOWNLOADS

type Levels = dict[str, set[str] | None]  # each column's values, where they are known ahead


def foresee_columns(spec: specs.Effects) -> Levels | None:
    """None if they depend on a file that is yet to be downloaded."""
    columns: Levels
    match spec:
        case specs.ContrastEffects():
            columns = _contrast(spec)
        case specs.ReadingEffects(materials=materials):
            if not (is_at_hand(materials.text) and is_at_hand(materials.times)):
                return None
            times, _ = read_times(materials, read_words(materials.text))
            columns = dict.fromkeys([*times, *own_columns(spec.regression)])
        case specs.TrialEffects():
            if is_at_hand(spec.lists.stimuli):
                read_lists(spec.lists)
            columns = dict.fromkeys(TRIAL_COLUMNS) | {"condition": set(spec.lists.conditions)}
        case specs.PrimingEffects():
            if is_at_hand(spec.stimuli):
                read_pools(spec.stimuli, spec.structures)
            if spec.targets and is_at_hand(spec.targets):
                read_pools(spec.targets, spec.structures, ["test"])
            columns = dict.fromkeys(PRIMING_COLUMNS) | {"prime": set(spec.structures)}
        case SeparationEffects():
            related = (each.column for each in spec.related)
            columns = dict.fromkeys([*specs.MODEL_COLUMNS, *MEASURES, *related])
        case PeopleEffects():
            if not all(is_at_hand(group.times) for group in spec.groups):
                return None
            trials = (read_trials(group, dict(spec.weights)) for group in spec.groups)
            return dict.fromkeys(["log_rt", *(name for each in trials for name in each)])
        case specs.SuiteEffects():
            read_suites([file for file in spec.suites if is_at_hand(specs.Sheet(file))], None)
            columns = dict.fromkeys(SUITE_COLUMNS)
    for name in ("group", "corpus", "architecture", "seed"):
        columns[name] = {str(getattr(entry, name)) for entry in spec.models}
    return columns


def is_at_hand(sheet: specs.Sheet) -> bool:
    paths = [Path(file.path) for file in (sheet.file, *sheet.companions)]
    return all(path.exists() or not path.is_relative_to(DOWNLOADS) for path in paths)


def _contrast(spec: specs.ContrastEffects) -> Levels:
    columns: Levels = dict.fromkeys(effect_columns(spec))
    if "language" in columns:
        columns["language"] = {stimuli.language for stimuli in spec.sets}
    for stimuli in spec.sets:
        if is_at_hand(stimuli.stimuli):
            columns |= dict.fromkeys(read_set(spec, stimuli))
    return columns
