"""Turns published materials into the tables that users would bring."""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, read_text
from simreader.core.specs import DOWNLOADS, TableSpec
from simreader.demo import items as toy_items
from simreader.materials.tables.reshape import arranged
from simreader.materials.tables.sheets import UserTable, column_name, read_sheet

_LAST_FAIRY_TALE = 7
_MECO = {
    "du": "Dutch", "ge": "German", "gr": "Greek", "he": "Hebrew", "it": "Italian", "sp": "Spanish",
    "tr": "Turkish",
}  # fmt: skip
# Where Prasad's disambiguating word comes one earlier than usual
_SHORT_ITEMS = ("13", "14", "28", "30", "34", "39")


def read_materials(
    sheet: TableSpec, required: Sequence[str], optional: Sequence[str] = ()
) -> UserTable:
    """Read a user's table, a published one, or a generated one."""
    if sheet.file.format == "generated":
        rows = pd.DataFrame(toy_items.rows(sheet.file.path))
    elif sheet.file.format in _FORMATS:
        rows = _FORMATS[sheet.file.format](*(Path(f.path) for f in (sheet.file, *sheet.companions)))
    else:
        return read_sheet(sheet, required, optional)
    for ours, theirs in sheet.columns:
        if column_name(theirs) not in rows:
            raise SimreaderError(f"{sheet.file.path} has no column `{theirs}`.")
        rows[ours] = rows[column_name(theirs)]
    cells = rows.rename(columns=dict(sheet.arrangement.rename)).astype(str)
    table = UserTable(sheet.file.path, cells.set_axis(range(2, len(rows) + 2)))
    return arranged(table, sheet.arrangement)


def _tsv(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    table = pd.read_csv(
        path, sep="\t", dtype=str, encoding=encoding, quoting=csv.QUOTE_NONE, keep_default_na=False
    )
    return table.rename(columns=column_name)


def _omitted_verb(path: Path) -> pd.DataFrame:
    """Frank's lists: brackets mark the verb to omit, and underscores join words."""
    rows = []
    for item, line in enumerate(filter(str.strip, read_text(path).splitlines()), 1):
        parts = re.fullmatch(r"(.+) \[(\S+)\] (\S+) (\S+) (.+)", line.strip())
        assert parts, "the file's checksum is known"
        start, omitted, last, determiner, end = (p.replace("_", " ") for p in parts.groups())
        rows.append((item, "grammatical", f"{start} {omitted} {last} [{determiner}] {end}"))
        rows.append((item, "ungrammatical", f"{start} {last} [{determiner}] {end}"))
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def _natural_stories(words_file: Path, parses: Path) -> pd.DataFrame:
    """The words as readers saw them, cut into sentences where the parses are."""
    starts = set(re.findall(r"^1\t.*TokenId=(\d+)\.(\d+)", read_text(parses), re.MULTILINE))
    words = _tsv(words_file)
    number = pd.Series(
        [key in starts for key in zip(words["item"], words["zone"], strict=True)]
    ).cumsum()
    text = words.groupby(number).agg(item=("item", "first"), sentence=("word", " ".join))
    is_tale = text["item"].astype(int) <= _LAST_FAIRY_TALE
    return text.assign(
        story=text["item"], genre=is_tale.map({True: "fairy tales", False: "documentaries"})
    )


def _natural_stories_means(path: Path) -> pd.DataFrame:
    means = _tsv(path).rename(columns={"zone": "position"})
    return means[["item", "position", "word", "gmeanitemrt"]].assign(rt=means["meanitemrt"])


def _ucl(path: Path, readers: Path | None = None) -> pd.DataFrame:
    names = {"sent_nr": "item", "subj_nr": "reader", "word_pos": "position", "sent_pos": "trial"}
    table = _tsv(path, "cp1252").rename(columns=names).apply(lambda column: column.str.strip())
    if readers is None:
        return table[["item", "sentence"]]
    is_native = _tsv(readers, "cp1252").set_index("subj_nr")["age_en"] == "0"
    background = table["reader"].map(is_native).map({True: "native", False: "second language"})
    return table.drop(columns=["correct", "answer_time"]).assign(
        rt=table["rtfirstpass"], background=background
    )


def _meco_texts(path: Path) -> pd.DataFrame:
    words = pd.read_csv(path, usecols=["trialid", "sentnum", "ianum", "ia"], keep_default_na=False)
    words = words.drop_duplicates(["trialid", "ianum"]).sort_values(["trialid", "ianum"])
    text = words.groupby(["trialid", "sentnum"])["ia"].agg(" ".join).reset_index()
    return pd.DataFrame({"item": text["trialid"], "story": text["trialid"], "sentence": text["ia"]})


def _meco_means(*paths: Path) -> pd.DataFrame:
    """Rows come twice, and a group has up to three stray words of texts that it otherwise lacks.

    The files' own predictors are left out: `freq` is in the readers' first language.
    """
    names = {"itemid": "item", "ianum": "position", "ia_text": "word"}
    names |= {f"{measure}_rt": measure for measure in ("firstfix", "gaze", "total")}
    tables = []
    for path in paths:
        rows = pd.read_csv(path, dtype=str, keep_default_na=False).query("context == 'long'")
        rows = rows[rows.groupby("itemid")["ianum"].transform("size") > 3]
        tables.append(rows[list(names)].rename(columns=names).assign(l1=_MECO[path.name[:2]]))
    return pd.concat(tables).assign(rt=lambda table: table["gaze"])


def _frank_times(path: Path) -> pd.DataFrame:
    """Log times at the determiner after the verbs, where `condition` is 1 for grammatical."""
    table = pd.read_csv(path, skipinitialspace=True)
    conditions = table["condition"].map({1: "grammatical", -1: "ungrammatical"})
    times = np.exp(table["NP1"]).astype(object).fillna("")
    labels = table[["subject", "item"]].rename(columns={"subject": "reader"})
    return labels.assign(condition=conditions, rt=times)


def _prasad(path: Path) -> pd.DataFrame:
    conditions = {"RRC": "ambiguous", "URC": "unambiguous", "Filler": "filler"}
    rows = []
    for row in pd.read_csv(path).itertuples():
        item, words = row.Type, row.Sentence.split()
        if row.Condition != "Filler":
            item = item.removeprefix(row.Condition)
            place = 7 - (item in _SHORT_ITEMS) + 2 * (row.Condition == "URC")
            words[place] = f"[{words[place]}]"
        rows.append((row.Group, item, conditions[row.Condition], " ".join(words)))
    return pd.DataFrame(rows, columns=["list", "item", "condition", "sentence"])


def _datives(*paths: Path) -> pd.DataFrame:
    """Four files, such as doubleobj.dev.txt, whose lines pair up between the two structures."""
    tables = []
    for path in paths:
        structure, pool = path.stem.split(".")
        table = pd.DataFrame({"sentence": read_text(path).splitlines()})
        table["item"] = [f"{pool}-{number}" for number in range(1, len(table) + 1)]
        table["condition"] = {"doubleobj": "double_object", "prepobj": "prepositional"}[structure]
        tables.append(table.assign(pool={"dev": "prime", "test": "test"}[pool]))
    return pd.concat(tables)


_FORMATS: dict[str, Callable[..., pd.DataFrame]] = {
    "omitted-verb": _omitted_verb,
    "naturalstories": _natural_stories,
    "naturalstories-means": _natural_stories_means,
    "ucl": _ucl,
    "meco-texts": _meco_texts,
    "meco-means": _meco_means,
    "frank-times": _frank_times,
    "prasad": _prasad,
    "vanschijndel": _datives,
}


def is_at_hand(sheet: TableSpec) -> bool:
    """Whether it can be read before any download."""
    paths = [Path(file.path) for file in (sheet.file, *sheet.companions)]
    return all(path.exists() or not path.is_relative_to(DOWNLOADS) for path in paths)
