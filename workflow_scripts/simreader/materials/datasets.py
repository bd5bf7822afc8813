"""Reads any table that a study names, and turns published data sets into such as users bring."""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, read_text
from simreader.core.columns import column_name
from simreader.core.specs import DOWNLOADS, TableSpec
from simreader.demo import items as demo_items
from simreader.materials.tables.reshape import reshape
from simreader.materials.tables.sheets import read_sheet
from simreader.materials.tables.user_table import UserTable

_LAST_FAIRY_TALE = 7  # of Natural Stories
# By the first two letters of a file's name
_MECO_FIRST_LANGUAGES = {
    "du": "Dutch",
    "ge": "German",
    "gr": "Greek",
    "he": "Hebrew",
    "it": "Italian",
    "sp": "Spanish",
    "tr": "Turkish",
}
# In these, Prasad's disambiguating word comes one earlier than usual.
_SHORT_RELATIVES = ("13", "14", "28", "30", "34", "39")


def read_materials(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a user's table, a published one, or a generated one.

    A user's table must fill the `required` columns, and may have the `optional` ones and others.
    """
    if is_plain_file(sheet):
        return read_sheet(sheet, required, optional)
    if sheet.file.format == "generated":
        rows = pd.DataFrame(demo_items.generate_rows(sheet.file.path))
    else:
        rows = _DATASET_FORMATS[sheet.file.format](*_paths(sheet))
    for column, header in sheet.columns:
        if column_name(header) not in rows:
            raise SimreaderError(f"{sheet.file.path} has no column `{header}`.")
        rows[column] = rows[column_name(header)]
    cells = rows.rename(columns=dict(sheet.arrangement.rename)).astype(str)
    # The rows are numbered as they would be in a file, under a header.
    table = UserTable(sheet.file.path, cells.set_axis(range(2, len(rows) + 2)))
    return reshape(table, sheet.arrangement)


def is_plain_file(sheet: TableSpec) -> bool:
    """Say whether a table is read as users' files are, and not generated or by its own reader."""
    return sheet.file.format != "generated" and sheet.file.format not in _DATASET_FORMATS


def is_available(sheet: TableSpec) -> bool:
    """Say whether a table can be read now, without waiting for a download."""
    return all(path.exists() or not path.is_relative_to(DOWNLOADS) for path in _paths(sheet))


def _paths(sheet: TableSpec) -> list[Path]:
    return [Path(file.path) for file in (sheet.file, *sheet.companions)]


def _read_tsv(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    table = pd.read_csv(
        path, sep="\t", dtype=str, encoding=encoding, quoting=csv.QUOTE_NONE, keep_default_na=False
    )
    return table.rename(columns=column_name)


def _omitted_verb_items(path: Path) -> pd.DataFrame:
    """Read Frank's lists, where brackets mark the verb to omit and underscores join words."""
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    rows = []
    for item, line in enumerate(lines, 1):
        match = re.fullmatch(r"(.+) \[(\S+)\] (\S+) (\S+) (.+)", line)
        assert match, "the file's checksum is known"
        parts = [part.replace("_", " ") for part in match.groups()]
        start, middle_verb, last_verb, determiner, end = parts
        rest = f"{last_verb} [{determiner}] {end}"
        rows.append((item, "grammatical", f"{start} {middle_verb} {rest}"))
        rows.append((item, "ungrammatical", f"{start} {rest}"))
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def read_natural_stories(words_file: Path, parses_file: Path) -> pd.DataFrame:
    """Read the words as readers saw them, cut into sentences where the parses are."""
    parses = read_text(parses_file)
    first_words = set(re.findall(r"^1\t.*TokenId=(\d+)\.(\d+)", parses, re.MULTILINE))
    words = _read_tsv(words_file)
    word_ids = zip(words["item"], words["zone"], strict=True)
    sentence_numbers = pd.Series([word_id in first_words for word_id in word_ids]).cumsum()
    text = words.groupby(sentence_numbers).agg(item=("item", "first"), sentence=("word", " ".join))
    is_tale = text["item"].astype(int) <= _LAST_FAIRY_TALE
    genres = is_tale.map({True: "fairy tales", False: "documentaries"})
    return text.assign(story=text["item"], genre=genres)


def _natural_stories_means(path: Path) -> pd.DataFrame:
    means = _read_tsv(path).rename(columns={"zone": "position"})
    return means[["item", "position", "word", "gmeanitemrt"]].assign(rt=means["meanitemrt"])


def _ucl_corpus(path: Path, readers_file: Path | None = None) -> pd.DataFrame:
    """Read the UCL corpus's sentences, or its eye-tracking times if the readers' file comes too."""
    names = {"sent_nr": "item", "subj_nr": "reader", "word_pos": "position", "sent_pos": "trial"}
    table = _read_tsv(path, "cp1252").rename(columns=names)
    table = table.apply(lambda column: column.str.strip())
    if readers_file is None:
        return table[["item", "sentence"]]
    is_native = _read_tsv(readers_file, "cp1252").set_index("subj_nr")["age_en"] == "0"
    background = table["reader"].map(is_native).map({True: "native", False: "second language"})
    table = table.drop(columns=["correct", "answer_time"])
    return table.assign(rt=table["rtfirstpass"], background=background)


def _meco_texts(path: Path) -> pd.DataFrame:
    """Put MECO's sentences together from its interest areas, which are words."""
    words = pd.read_csv(path, usecols=["trialid", "sentnum", "ianum", "ia"], keep_default_na=False)
    words = words.drop_duplicates(["trialid", "ianum"]).sort_values(["trialid", "ianum"])
    text = words.groupby(["trialid", "sentnum"])["ia"].agg(" ".join).reset_index()
    return pd.DataFrame({"item": text["trialid"], "story": text["trialid"], "sentence": text["ia"]})


def _meco_means(*paths: Path) -> pd.DataFrame:
    """Read MECO's mean times, from a file for each first language.

    The files' own predictors are left out, since `freq` is in the readers' first language.
    """
    names = {
        "itemid": "item",
        "ianum": "position",
        "ia_text": "word",
        "firstfix_rt": "firstfix",
        "gaze_rt": "gaze",
        "total_rt": "total",
    }
    tables = []
    for path in paths:
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)
        # Each row comes twice, once for each length of context.
        rows = rows[rows["context"] == "long"]
        # A group has up to three stray words of texts that it otherwise lacks.
        rows = rows[rows.groupby("itemid")["ianum"].transform("size") > 3]
        first_language = _MECO_FIRST_LANGUAGES[path.name[:2]]
        tables.append(rows[list(names)].rename(columns=names).assign(l1=first_language))
    return pd.concat(tables).assign(rt=lambda table: table["gaze"])


def _frank_times(path: Path) -> pd.DataFrame:
    """Read the times at the determiner after the verbs, which the file has as logarithms."""
    table = pd.read_csv(path, skipinitialspace=True)
    conditions = table["condition"].map({1: "grammatical", -1: "ungrammatical"})
    times = np.exp(table["NP1"]).astype(object).fillna("")
    labels = table[["subject", "item"]].rename(columns={"subject": "reader"})
    return labels.assign(condition=conditions, rt=times)


def _prasad_lists(path: Path) -> pd.DataFrame:
    """Read Prasad's reduced and unreduced relatives, and mark the disambiguating word."""
    conditions = {"RRC": "ambiguous", "URC": "unambiguous", "Filler": "filler"}
    rows = []
    for row in pd.read_csv(path).itertuples():
        item = row.Type
        words = row.Sentence.split()
        if row.Condition != "Filler":
            item = item.removeprefix(row.Condition)
            target = 6 if item in _SHORT_RELATIVES else 7
            if row.Condition == "URC":
                target += 2  # for "who was"
            words[target] = f"[{words[target]}]"
        rows.append((row.Group, item, conditions[row.Condition], " ".join(words)))
    return pd.DataFrame(rows, columns=["list", "item", "condition", "sentence"])


def _vanschijndel_datives(*paths: Path) -> pd.DataFrame:
    """Read four files, such as doubleobj.dev.txt, whose lines pair up between two structures."""
    conditions = {"doubleobj": "double_object", "prepobj": "prepositional"}
    pools = {"dev": "prime", "test": "test"}
    tables = []
    for path in paths:
        structure, split = path.stem.split(".")
        table = pd.DataFrame({"sentence": read_text(path).splitlines()})
        items = [f"{split}-{number}" for number in range(1, len(table) + 1)]
        tables.append(table.assign(item=items, condition=conditions[structure], pool=pools[split]))
    return pd.concat(tables)


# A key is a `format` in the registry of sources. Its reader is given the source's files in order.
_DATASET_FORMATS: dict[str, Callable[..., pd.DataFrame]] = {
    "omitted-verb": _omitted_verb_items,
    "naturalstories": read_natural_stories,
    "naturalstories-means": _natural_stories_means,
    "ucl": _ucl_corpus,
    "meco-texts": _meco_texts,
    "meco-means": _meco_means,
    "frank-times": _frank_times,
    "prasad": _prasad_lists,
    "vanschijndel": _vanschijndel_datives,
}
