"""The demo's items, generated from the grammar in `corpora/toy.py`."""

from random import Random

from simreader.corpora import toy

_ITEMS = 12


def items(name: str) -> list[tuple[int, str, str]]:
    random, rows = Random(2), []
    for item in range(1, _ITEMS + 1):
        if name == "demo-cognates":
            frame = toy.frame(random, toy.ENGLISH)
            cognate, control = (frame.format(f"[{word}]") for word in toy.PAIRS[item - 1])
            rows += [(item, "cognate", cognate), (item, "control", control)]
        else:
            words = {"demo-illusion-en": toy.ENGLISH, "demo-illusion-nl": toy.DUTCH}[name]
            three_verbs, two_verbs, person = toy.embedding(random, words)
            rows.append((item, "grammatical", f"{three_verbs} [{words.the}] {person}."))
            rows.append((item, "ungrammatical", f"{two_verbs} [{words.the}] {person}."))
    return rows
