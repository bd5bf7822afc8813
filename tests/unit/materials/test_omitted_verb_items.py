"""The published items of Frank, Trompenaars and Vasishth (2016) are read with the right marks."""

from simreader.core.specs import InputFile, TableSpec
from simreader.materials.stimuli import parse_marks, read_items


def franks_items(shared, language):
    path = next(shared.glob(f"data/frank2016-items/*{language}*"))
    file = InputFile(identity="", path=str(path), format="omitted-verb")
    return read_items(TableSpec(file=file)).cells


def up_to_the_mark(sentence):
    marked = parse_marks(sentence)
    return marked.words[: marked.regions[0].stop]


def test_franks_items(shared):
    english = franks_items(shared, "english")
    dutch = franks_items(shared, "dutch")
    assert len(english) == len(dutch) == 32
    assert up_to_the_mark(dutch.sentence[10])[-5:] == ["miste", "beschutte", "kookte", "voor", "de"]
    assert up_to_the_mark(dutch.sentence[11])[-4:] == ["miste", "kookte", "voor", "de"]
    known = set((shared / "data/gulordava-vocab/vocab.txt").read_text().split())
    unreadable = [not known.issuperset(up_to_the_mark(sentence)) for sentence in english.sentence]
    assert set(english["item"][unreadable]) == {"7", "13"}
