"""A mirror with a small file, in its real format, for each source of `studies/papers.yaml`."""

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
from unit.models.test_importing import RNNModel, save_module

STORIES, LAST_ZONE = ("6", "8"), 120  # a fairy tale and a documentary


def build_mirror(data, mirror, bundled):
    """Published files in `data` are cut short. Corpora are made of the words of all the items."""
    for name in ("frank2016-items", "frank2016-data", "frank2013-ucl"):
        shutil.copytree(data / name, mirror / name, copy_function=shutil.copyfile)
    for name in "vanschijndel2018-datives naturalstories gulordava-english gulordava-lstm gulordava-vocab nlwiki-2023 wikitext-2 onestopenglish dream clear".split():  # fmt: skip
        (mirror / name).mkdir()
    for path in (data / "vanschijndel2018-datives").iterdir():
        write(mirror / path.parent.name / path.name, path.read_text().splitlines()[::2000])
    dutch, english = sorted((mirror / "frank2016-items").iterdir())
    items = [english, *(mirror / "vanschijndel2018-datives").iterdir()]
    texts = [each.read_text() for each in [*items, *(RESOURCES / each for each in bundled)]]
    texts += [_stories(data, mirror / "naturalstories"), _eye_tracking(mirror / "frank2013-ucl")]
    _english(mirror, words_of(" ".join(texts)))
    articles = [" ".join(each) for each in paragraphs(words_of(dutch.read_text()), "nl", 60)]
    for number in range(6):
        path = mirror / f"nlwiki-2023/train-0000{number}-of-00006.parquet"
        pd.DataFrame({"title": "Titel", "text": articles[number::6]}).to_parquet(path)


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def words_of(text):
    return sorted(set(tokenise(re.sub(r"[][_\d]", " ", text), Tokeniser())) - set(".!?\"'"))


def paragraphs(words, seed, count):
    """Of ten sentences, in which `the` makes half the words and the others come round in turn."""
    chance, waiting = random.Random(seed), []
    for number in range(count):
        sentences = []
        for _ in range(10):
            waiting = waiting if len(waiting) > 9 else chance.sample(words, len(words))
            sentences.append("The " + " the ".join(waiting.pop() for _ in range(9)) + " .")
        yield [*sentences[:-1], f"The {seed}{number} is rare ."]


def _english(mirror, words):
    def text(seed, count):
        return list(paragraphs(words, seed, count))

    known = ["<unk>", "<eos>", ".", *words]
    for name in ("train", "valid"):
        lines = (sentence.split() for each in text(name, 70) for sentence in each)
        lines = (" ".join(w if w in known else "<unk>" for w in each) for each in lines)
        write(mirror / f"gulordava-english/{name}.txt", (f"{each} <eos>" for each in lines))
    write(mirror / "gulordava-vocab/vocab.txt", known)
    torch.manual_seed(0)
    save_module(RNNModel(words=known), _use_new_zipfile_serialization=False)
    shutil.move("weights", mirror / "gulordava-lstm/hidden650_batch128_dropout0.2_lr20.0.pt")
    for name in ("valid", "test"):
        articles = (f" = Title = \n\n {' '.join(each)} \n" for each in text(name, 10))
        write(mirror / f"wikitext-2/{name}.txt", articles)
    with zipfile.ZipFile(mirror / "onestopenglish/Texts-SeparatedByReadingLevel.zip", "w") as file:
        for number, each in enumerate(text("news", 30)):
            file.writestr(f"Int-Txt/Story {number}-int.txt", "Intermediate\n" + " ".join(each))
    for name in ("train", "dev", "test"):
        dialogues = [[[f"W: {turn}" for turn in each], [], "1-1"] for each in text(name, 10)]
        (mirror / f"dream/{name}.json").write_text(json.dumps(dialogues))
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in [["ID", "Excerpt"], *enumerate(map(" ".join, text("school", 30)))]:
        book.active.append(row)
    book.save(mirror / "clear/CLEAR_corpus_final.xlsx")


def _stories(data, folder):
    def cut(path, name):
        table = pd.read_csv(data / path, sep="\t", dtype=str, quoting=3, keep_default_na=False)
        table = table[table["item"].isin(STORIES) & (table.zone.astype(int) <= LAST_ZONE)]
        table.to_csv(folder / name, sep="\t", index=False, quoting=3)
        return table

    shutil.copyfile(data / "naturalstories/stories-aligned.conllx", folder / "stories-aligned.conllx")  # fmt: skip
    cut("naturalstories-readers/processed_RTs.sample.tsv", "processed_RTs.tsv")
    return " ".join(cut("naturalstories/all_stories.tok", "all_stories.tok").word)


def _eye_tracking(folder):
    def cut(name):
        table = pd.read_csv(folder / name, sep="\t", dtype=str, quoting=3, encoding="cp1252", keep_default_na=False)  # fmt: skip
        table = table[table.sent_nr.astype(int) <= 6]
        table.to_csv(folder / name, sep="\t", index=False, quoting=3, encoding="cp1252")
        return table

    cut("eyetracking.RT.txt")
    return " ".join(cut("stimuli.txt").sentence)
