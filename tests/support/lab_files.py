"""Generates a 2 x 2 x group study with planted effects, and saves it as labs' programs do.

All sentences are model-written, and all times and answers are generated. Each writer saves into
the current folder, and returns the keys by which a study reads its files.
"""

import csv
import json
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.config.table_keys import TimesTable
from simreader.core.specs import InputFile, TableSpec
from simreader.experiments.contrast.items_schema import Items
from simreader.materials.reading_times.trial_table import read_trial_table
from simreader.materials.stimuli import read_items
from support.ibex_files import (
    ELEMENT_COLUMNS,
    FIRST_COLUMNS,
    MAZE_COLUMNS,
    QUESTION_COLUMNS,
    TIME_COLUMNS,
    block,
)

FACTORS = {"form": ["reduced", "full"], "phrase": ["short", "long"]}
# The number of the disambiguating verb in each condition
TARGETS = {"reduced_short": 6, "reduced_long": 7, "full_short": 8, "full_long": 9}
# These are added to the log time at the target.
PLANTED = {"reduced": 0.2, "reduced and long": 0.15, "reduced and L2": 0.1}
_NOUNS = ["king", "queen", "baker", "pilot", "nurse", "farmer", "tailor", "café-owner"]
_VERBS = ["fell", "smiled", "wept", "left", "slept", "sang", "waited", "frowned"]
_FILLERS = ["It rained all day.", 'Nobody said "stop" at first.']


@dataclass(frozen=True)
class Trial:
    reader: int
    group: str
    order: int
    item: str
    condition: str
    words: list[str]
    times: list[int]
    key: str  # the right answer, which is f or j
    response: str

    @property
    def is_filler(self):
        return self.condition == "filler"

    @property
    def target(self):
        return "" if self.is_filler else self.words[TARGETS[self.condition] - 1].rstrip(",")

    @property
    def is_correct(self):
        return self.response == self.key

    @property
    def sentence(self):
        return " ".join(self.words)


@dataclass(frozen=True)
class Saved:
    """The keys of a study's `people` and `stimuli` for some files."""

    times: dict
    stimuli: dict
    readers: dict = field(default_factory=dict)  # the files' names for readers, if not their own


def sentence_of(item, condition):
    """Return the words of one version of an item, which counts from 1."""
    form, size = condition.split("_")
    relative = "who was " if form == "full" else ""
    letter = "the long letter" if size == "long" else "the letter"
    noun, verb = _NOUNS[item - 1], _VERBS[item - 1]
    return f"The {noun} {relative}sent {letter} {verb}, they say today.".split()


def generate_trials(readers_in_group=4, seed=1):
    """Return a Latin square of 8 items, with 2 fillers, in a new order for each reader."""
    rng = np.random.default_rng(seed)
    item_levels = rng.normal(0, 0.05, len(_NOUNS) + len(_FILLERS))
    trials = []
    for reader in range(1, 2 * readers_in_group + 1):
        group = "L1" if reader <= readers_in_group else "L2"
        level = np.log(350) + rng.normal(0, 0.1)
        for order, index in enumerate(rng.permutation(len(item_levels)).tolist(), 1):
            if index < len(_NOUNS):
                item, condition = index + 1, list(TARGETS)[(index + reader) % 4]
                words = sentence_of(item, condition)
            else:
                item, condition = 100 + index, "filler"
                words = _FILLERS[index - len(_NOUNS)].split()
            log_times = level + item_levels[index] + rng.normal(0, 0.06, len(words))
            if condition.startswith("reduced"):
                effect = PLANTED["reduced"]
                effect += PLANTED["reduced and long"] if condition.endswith("long") else 0
                effect += PLANTED["reduced and L2"] if group == "L2" else 0
                log_times[TARGETS[condition] - 1] += effect
            key, other = ("f", "j") if index % 2 else ("j", "f")
            trial = Trial(
                reader=reader,
                group=group,
                order=order,
                item=str(item),
                condition=condition,
                words=words,
                times=np.exp(log_times).round().astype(int).tolist(),
                key=key,
                response=key if rng.random() < 0.85 else other,
            )
            trials.append(trial)
    return trials


def long_table(trials):
    """Return a row for each word, with simreader's names for the columns."""
    return pd.DataFrame(
        {
            "reader": trial.reader,
            "item": trial.item,
            "condition": trial.condition,
            "position": position,
            "word": word,
            "rt": time,
            "correct": int(trial.is_correct),
        }
        for trial in trials
        for position, (word, time) in enumerate(zip(trial.words, trial.times, strict=True), 1)
    )


def table_spec(section):
    """Return the spec of a study's table, whose `path` may be a pattern."""
    paths = sorted(Path().glob(section.path))
    first, *others = (
        InputFile(identity="", path=str(path), encoding=section.encoding) for path in paths
    )
    return TableSpec(
        file=first,
        companions=tuple(others),
        columns=tuple(sorted(section.columns.items())),
        sheet=section.sheet,
        arrangement=section.arrangement(),
    )


def read_times(path, **keys):
    """Read trials as a study with these keys does."""
    return read_trial_table(table_spec(TimesTable(path=path, **keys)))


def read_stimuli(path, **keys):
    """Read items as a study with these keys does."""
    return read_items(table_spec(Items(path=path, **keys)))


def _by_reader(trials):
    return [(reader, list(own)) for reader, own in groupby(trials, lambda trial: trial.reader)]


def _numbered_words(trial, start=1):
    pairs = zip(trial.words, trial.times, strict=True)
    return [(number, word, time) for number, (word, time) in enumerate(pairs, start)]


def _write_rows(path, rows, encoding="utf-8", **options):
    Path(path).parent.mkdir(exist_ok=True)
    header = list(dict.fromkeys(name for row in rows for name in row))
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, header, **options)
        writer.writeheader()
        writer.writerows(rows)


def save_as_long(trials):
    long_table(trials).to_csv("long.csv", index=False)
    return Saved({"path": "long.csv"}, {"path": "long.csv", "target": TARGETS})


def save_as_long_from_zero(trials):
    table = long_table(trials).rename(columns={"reader": "Participant"})
    table["position"] -= 1
    # The answer stands on a trial's last row alone.
    is_last = table["position"].shift(-1, fill_value=0) == 0
    table["correct"] = table["correct"].map({1: "TRUE", 0: "FALSE"}).where(is_last)
    table.to_csv("zero.csv", index=False)
    return Saved({"path": "zero.csv"}, {"path": "zero.csv", "target": TARGETS})


def _ibex_start(trial, controller, element):
    group = "NULL" if trial.is_filler else trial.item
    sender = [1700000000 + trial.reader, f"{trial.reader:08x}" * 4]
    return [*sender, controller, int(trial.item) + 20, element, trial.condition, group]


def _ibex_question(trial):
    row = [*_ibex_start(trial, "Question", 1), "Was it so?", "Yes", int(trial.is_correct), 900]
    return block([*FIRST_COLUMNS, *QUESTION_COLUMNS], [row])


def _save_ibex(trials, lines):
    Path("ibex").mkdir(exist_ok=True)
    Path("ibex/results").write_text("\n".join(lines) + "\n")
    readers = {reader: f"{1700000000 + reader}-{reader:08x}" for reader, _ in _by_reader(trials)}
    return Saved({"path": "ibex/results"}, {"path": "ibex/results", "target": TARGETS}, readers)


def save_as_ibex(trials):
    lines = []
    for trial in trials:
        start = _ibex_start(trial, "DashedSentence", 0)
        rows = [[*start, *word, "False", trial.sentence] for word in _numbered_words(trial)]
        lines += block([*FIRST_COLUMNS, "Word number", "Word", *TIME_COLUMNS], rows)
        lines += _ibex_question(trial)
    return _save_ibex(trials, lines)


def save_as_maze(trials):
    lines = []
    for trial in trials:
        rows = []
        for number, word, time in _numbered_words(trial, start=0):
            choice = [number, word, "ago" if number else "x-x-x", number % 2, "yes"]
            rows.append([*_ibex_start(trial, "Maze", 0), *choice, time, trial.sentence, time])
        lines += block([*FIRST_COLUMNS, *MAZE_COLUMNS], rows) + _ibex_question(trial)
    return _save_ibex(trials, lines)


def save_as_pcibex(trials):
    lines = []
    for trial in trials:
        start = [*_ibex_start(trial, "PennController", 0)[:5], "trial", "NULL"]
        logged = {"ID": trial.reader, "Cond": trial.condition, "correct": trial.key}
        if not trial.is_filler:
            logged |= {"ItemNo": trial.item, "Verb": trial.target}
        columns = [*FIRST_COLUMNS, *ELEMENT_COLUMNS, *logged]
        rows = []
        for number, word, time in _numbered_words(trial):
            event = ["Controller-DashedSentence", "D", number, word, 1]
            rows.append([*start, *event, *logged.values(), time, "false", trial.sentence, "Any"])
        answer = [*start, "Key", "q", "PressedKey", trial.response.upper(), 2, *logged.values()]
        lines += block([*columns, *TIME_COLUMNS, "Comments"], rows)
        lines += block([*columns, "Comments"], [[*answer, "NULL"]])
    Path("results_prod.csv").write_text("\n".join(lines) + "\n")
    columns = {"reader": "ID", "item": "ItemNo", "condition": "Cond"}
    keys = {"path": "results_prod.csv", "columns": columns}
    return Saved(keys, keys | {"target": "Verb"})


def save_as_linger(trials):
    Path("linger").mkdir()
    items = {}
    for reader, own in _by_reader(trials):
        lines = ["# Age: 24"]
        clock = 1000 if reader == 2 else 1  # One computer counts microseconds.
        for trial in own:
            name = (
                f"filler {trial.item} -"
                if trial.is_filler
                else f"gp {trial.item} {trial.condition}"
            )
            shown = []
            for number, word, time in _numbered_words(trial, start=0):
                tag = "verb" if number + 1 == TARGETS.get(trial.condition) else "-"
                lines.append(f"{reader} {name} {number} {word} {tag} {time * clock}")
                shown.append(word if tag == "-" else f"{word}@{tag}")
            lines.append(f"{reader} {name} ? 1 {int(trial.is_correct)} {900 * clock}")
            items[name] = (
                f"# {name}\n{' '.join(shown[:3])}\n{' '.join(shown[3:])}\n? Was it so? Y\n"
            )
        Path(f"linger/{reader:02}.dat").write_text("\n".join(lines) + "\n")
    Path("items").write_text("\n".join(items.values()))
    return Saved({"path": "linger/*.dat"}, {"path": "items", "target": "verb"})


def save_as_data_viewer(trials):
    rows = [
        {
            "RECORDING_SESSION_LABEL": trial.reader,
            "TRIAL_INDEX": trial.order,
            "IA_ID": number,
            "IA_LABEL": f"{word} ",
            "IA_DWELL_TIME": time,
            "Trial_Index_": trial.order,
            "item": trial.item,
            "condition": trial.condition,
            "position": TARGETS.get(trial.condition, "."),  # a variable of the trial
            "ACCURACY": int(trial.is_correct),
        }
        for trial in trials
        for number, word, time in _numbered_words(trial)
    ]
    _write_rows("report.xls", rows, encoding="utf-16", delimiter="\t")
    keys = {"path": "report.xls", "encoding": "utf-16"}
    columns = {"rt": "IA_DWELL_TIME", "correct": "ACCURACY"}
    return Saved(keys | {"columns": columns}, keys | {"target": "own_position"})


def _jspsych_session(trials, rows_of_sentence):
    rows = [{"trial_type": "instructions", "rt": 5400, "view_history": [{"page_index": 0}]}]
    keyboard = {"trial_type": "html-keyboard-response"}
    for trial in trials:
        labels = {"item": trial.item, "condition": trial.condition}
        rows.append(keyboard | {"stimulus": "+", "rt": None, "response": None})
        rows += [keyboard | row | labels for row in rows_of_sentence(trial)]
        answer = {"rt": 900, "response": trial.response, "correct": trial.is_correct}
        rows.append(keyboard | {"stimulus": "<p>Was it so?</p>"} | answer)
    return [row | {"trial_index": n, "time_elapsed": 500 * n} for n, row in enumerate(rows)]


def _write_jspsych_csv(path, rows):
    def as_cell(value):
        return value if isinstance(value, str) else json.dumps(value)

    cells = [{name: as_cell(value) for name, value in row.items()} for row in rows]
    _write_rows(path, cells, quoting=csv.QUOTE_ALL)


def save_as_jspsych_screens(trials):
    """Save a moving window that is made of one plain screen for each word, in a file per reader."""

    def screens(trial):
        for number, _, time in [(0, "", 700), *_numbered_words(trial)]:
            masked = [
                word if n == number else "_" * len(word) for n, word, _ in _numbered_words(trial)
            ]
            text = " ".join(masked).replace('"', "&quot;")
            yield {"stimulus": f'<p class="spr">{text}</p>', "rt": time, "response": " "}

    for reader, own in _by_reader(trials):
        _write_jspsych_csv(f"jspsych/{reader:02}.csv", _jspsych_session(own, screens))
    readers = {reader: f"{reader:02}" for reader, _ in _by_reader(trials)}
    return Saved({"path": "jspsych/*.csv"}, {"path": "jspsych/*.csv", "target": TARGETS}, readers)


def save_as_jspsych_lists(trials):
    """Save the lists of the plugin `self-paced-reading`, with all readers in one file."""

    def lists(trial):
        words, times = [None, *trial.words], [700, *trial.times]
        return [{"trial_type": "self-paced-reading", "word": words, "rt": times}]

    rows = []
    for reader, own in _by_reader(trials):
        rows += [row | {"subject_id": reader} for row in _jspsych_session(own, lists)]
    _write_jspsych_csv("jspsych.csv", rows)
    return Saved({"path": "jspsych.csv"}, {"path": "jspsych.csv", "target": TARGETS})


def save_as_jspsych_json(trials):
    """Save the results of the plugin `spr`, with a line of JSON for each reader."""

    def results(trial):
        shown = zip(["___", *trial.words], [700, *trial.times], strict=True)
        presses = [{"rt": time, "segment": word, "key_pressed": " "} for word, time in shown]
        return [{"trial_type": "spr", "stimulus": trial.words, "mode": 1, "results": presses}]

    sessions = [
        json.dumps([row | {"participant": reader} for row in _jspsych_session(own, results)])
        for reader, own in _by_reader(trials)
    ]
    Path("jspsych.json").write_text("\n".join(sessions) + "\n")
    return Saved({"path": "jspsych.json"}, {"path": "jspsych.json", "target": TARGETS})


def _save_psychopy(trials, rows_of_trial):
    for reader, own in _by_reader(trials):
        rows = [{"ready.keys": "space", "ready.rt": 4.2}]
        for trial in own:
            loop = {"trials.thisRepN": 0, "trials.thisN": trial.order - 1}
            labels = {"item": trial.item, "condition": trial.condition, "sentence": trial.sentence}
            answer = {"q.keys": trial.response, "q.corr": int(trial.is_correct), "q.rt": 0.9}
            rows += [labels | loop | row for row in rows_of_trial(trial, answer)]
        session = {"participant": reader, "expName": "spr", "frameRate": 59.9, "": ""}
        _write_rows(f"data/{reader:02}_spr.csv", [row | session for row in rows], "utf-8-sig")
    # Somebody pressed Escape at the instructions.
    Path("data/00_spr.csv").write_text("participant,expName,frameRate,\n0,spr,59.9,\n")
    return Saved({"path": "data/*.csv"}, {"path": "data/*.csv", "target": TARGETS})


def save_as_psychopy(trials):
    """Save a loop over words within a loop over sentences."""

    def rows(trial, answer):
        for number, word, time in _numbered_words(trial, start=0):
            yield {"word": word, "words.thisN": number, "go.keys": "space", "go.rt": time / 1000}
        yield answer

    return _save_psychopy(trials, rows)


def save_as_psychopy_all_keys(trials):
    """Save one keyboard that stores all of a sentence's presses, the first of which starts it."""

    def rows(trial, answer):
        presses = (np.cumsum([700, *trial.times]) / 1000).tolist()
        return [{"go.keys": str(["space"] * len(presses)), "go.rt": str(presses)} | answer]

    return _save_psychopy(trials, rows)


def save_as_magpie(trials):
    rows = []
    for trial in trials:
        shared = {
            "submission_id": trial.reader,
            "experiment_duration": 81,
            "experiment_start_time": 1,
        }
        shared |= {"item": trial.item, "condition": trial.condition}
        rows.append(shared | {"phrase": trial.sentence, "times": "|".join(map(str, trial.times))})
        rows.append(shared | {"response": trial.response, "correct_answer": trial.key})
    _write_rows("magpie.csv", rows, restval="NA")
    keys = {"path": "magpie.csv", "columns": {"sentence": "phrase"}}
    return Saved(keys, keys | {"target": TARGETS})


def save_as_wide(trials):
    """Save a file for each group, numbered from 1, with the targets lined up in column 9."""
    readers = {}
    for group, own in groupby(trials, lambda trial: trial.group):
        rows = []
        own = list(own)
        for trial in own:
            number = trial.reader - own[0].reader + 1
            readers[trial.reader] = f"{group}-{number}"
            row = {"Subject": number, "Item": trial.item, "Condition": trial.condition}
            row |= {"Response": trial.response, "Correct": trial.key, f"Notes{group}": "none"}
            padding = [""] * (9 - TARGETS.get(trial.condition, 9))
            words = [*padding, *trial.words, *["?"] * 13][:13]
            times = [*padding, *trial.times, *[0] * 13][:13]
            row |= {f"S{n}.RT": time for n, time in enumerate(times, 1)}
            rows.append(row | {f"w{n}": word for n, word in enumerate(words, 1)})
        _write_rows(f"eprime/{group}.csv", rows)
    keys = {"path": "eprime/*.csv", "missing": "?"}
    answers = {"response": "Response", "key": "Correct"}
    times = keys | {"wide": {"rt": "S#.RT", "word": "w#"}, "correct": answers}
    return Saved(times, keys | {"parts": "w#", "target": "w9"}, readers)


WRITERS = {
    name.removeprefix("save_as_"): writer
    for name, writer in dict(globals()).items()
    if name.startswith("save_as_")
}
