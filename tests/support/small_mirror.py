"""A mirror with a small file, in its real format, for each source of `studies/papers.yaml`."""

import csv
import json
import random
import re
import shutil
import zipfile

import openpyxl
import pandas as pd
import torch

from simreader.core.model_specs import Tokeniser
from simreader.corpora.registry import RESOURCES
from simreader.corpora.tokenise import tokenise
from support.foreign_models import RNNModel, save_module

STORIES = ("6", "8")  # a fairy tale and a documentary
LAST_ZONE = 120
_COPIED_SOURCES = ("frank2016-items", "frank2016-data", "frank2013-ucl")
_WRITTEN_SOURCES = (
    "vanschijndel2018-datives naturalstories gulordava-english gulordava-lstm gulordava-vocab "
    "nlwiki-2023 wikitext-2 onestopenglish dream clear"
).split()


def build_mirror(data, mirror, bundled):
    """Cut the published files in `data` short, and make corpora of the words of all the items."""
    for name in _COPIED_SOURCES:
        shutil.copytree(data / name, mirror / name, copy_function=shutil.copyfile)
    for name in _WRITTEN_SOURCES:
        (mirror / name).mkdir()
    datives = mirror / "vanschijndel2018-datives"
    for path in (data / datives.name).iterdir():
        _write_lines(datives / path.name, path.read_text().splitlines()[::2000])
    dutch_items, english_items = sorted((mirror / "frank2016-items").iterdir())
    item_files = [english_items, *datives.iterdir(), *(RESOURCES / name for name in bundled)]
    english_texts = [path.read_text() for path in item_files]
    english_texts.append(_shorten_stories(data, mirror / "naturalstories"))
    english_texts.append(_shorten_eye_tracking(mirror / "frank2013-ucl"))
    english_words = _word_types(" ".join(english_texts))
    _write_gulordava(mirror, english_words)
    _write_english_corpora(mirror, english_words)
    _write_dutch_wikipedia(mirror, _word_types(dutch_items.read_text()))


def _write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def _word_types(text):
    without_marks = re.sub(r"[][_\d]", " ", text)
    return sorted(set(tokenise(without_marks, Tokeniser())) - set(".!?\"'"))


def _paragraphs(words, seed, count):
    """Yield lists of ten sentences, in which `the` is half the words and the rest come in turn."""
    generator = random.Random(seed)
    unused = []
    for number in range(count):
        sentences = []
        for _ in range(10):
            if len(unused) <= 9:
                unused = generator.sample(words, len(words))
            sentences.append("The " + " the ".join(unused.pop() for _ in range(9)) + " .")
        sentences[-1] = f"The {seed}{number} is rare ."
        yield sentences


def _articles(words, seed, count):
    return [" ".join(sentences) for sentences in _paragraphs(words, seed, count)]


def _write_gulordava(mirror, words):
    vocabulary = ["<unk>", "<eos>", ".", *words]
    known = set(vocabulary)
    for part in ("train", "valid"):
        lines = []
        for sentences in _paragraphs(words, part, 70):
            for sentence in sentences:
                tokens = [word if word in known else "<unk>" for word in sentence.split()]
                lines.append(" ".join([*tokens, "<eos>"]))
        _write_lines(mirror / f"gulordava-english/{part}.txt", lines)
    _write_lines(mirror / "gulordava-vocab/vocab.txt", vocabulary)
    torch.manual_seed(0)
    save_module(RNNModel(words=vocabulary), _use_new_zipfile_serialization=False)
    shutil.move("weights", mirror / "gulordava-lstm/hidden650_batch128_dropout0.2_lr20.0.pt")


def _write_english_corpora(mirror, words):
    for part in ("valid", "test"):
        articles = [f" = Title = \n\n {text} \n" for text in _articles(words, part, 10)]
        _write_lines(mirror / f"wikitext-2/{part}.txt", articles)

    with zipfile.ZipFile(mirror / "onestopenglish/Texts-SeparatedByReadingLevel.zip", "w") as file:
        for number, text in enumerate(_articles(words, "news", 30)):
            file.writestr(f"Int-Txt/Story {number}-int.txt", f"Intermediate\n{text}")

    for part in ("train", "dev", "test"):
        dialogues = []
        for sentences in _paragraphs(words, part, 10):
            turns = [f"W: {sentence}" for sentence in sentences]
            dialogues.append([turns, [], "1-1"])
        (mirror / f"dream/{part}.json").write_text(json.dumps(dialogues))

    workbook = openpyxl.Workbook()
    workbook.active.title = "Data"
    workbook.active.append(["ID", "Excerpt"])
    for number, text in enumerate(_articles(words, "school", 30)):
        workbook.active.append([number, text])
    workbook.save(mirror / "clear/CLEAR_corpus_final.xlsx")


def _write_dutch_wikipedia(mirror, words):
    articles = _articles(words, "nl", 60)
    for shard in range(6):
        path = mirror / f"nlwiki-2023/train-0000{shard}-of-00006.parquet"
        pd.DataFrame({"title": "Titel", "text": articles[shard::6]}).to_parquet(path)


def _copy_rows(source, target, is_kept, encoding="utf-8"):
    """Copy some rows of a tab-separated file exactly as they are written, and return them."""
    layout = {"sep": "\t", "quoting": csv.QUOTE_NONE, "encoding": encoding}
    table = pd.read_csv(source, dtype=str, keep_default_na=False, **layout)
    table = table[is_kept(table)]
    table.to_csv(target, index=False, **layout)
    return table


def _shorten_stories(data, folder):
    """Write the start of two of the Natural Stories, and return their text."""

    def is_kept(table):
        return table["item"].isin(STORIES) & (table.zone.astype(int) <= LAST_ZONE)

    published = data / "naturalstories"
    shutil.copyfile(published / "stories-aligned.conllx", folder / "stories-aligned.conllx")
    times = data / "naturalstories-readers/processed_RTs.sample.tsv"
    _copy_rows(times, folder / "processed_RTs.tsv", is_kept)
    words = _copy_rows(published / "all_stories.tok", folder / "all_stories.tok", is_kept)
    return " ".join(words.word)


def _shorten_eye_tracking(folder):
    """Cut the UCL corpus down to six sentences, and return their text."""

    def is_kept(table):
        return table.sent_nr.astype(int) <= 6

    times = folder / "eyetracking.RT.txt"
    stimuli = folder / "stimuli.txt"
    _copy_rows(times, times, is_kept, encoding="cp1252")
    return " ".join(_copy_rows(stimuli, stimuli, is_kept, encoding="cp1252").sentence)
