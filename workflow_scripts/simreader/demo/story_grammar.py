"""A second miniature English, for models that adapt as they read. It too has known answers.

- Each story favours a few nouns, so adapting to it lowers perplexity.
- A verb such as `paid` seldom starts a reduced relative, so reading many lowers their penalty.
- Both datives are equally common, so reading one raises its chance at the other's cost.

A change to what is generated needs a new `generator_version` in the registry.
"""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random

from simreader.demo.bilingual_grammar import DUTCH, ENGLISH, PAIRS, pick

PEOPLE = ENGLISH.people
THINGS = [control for _, control in PAIRS]
GIVING = ["gave", "handed", "showed", "lent"]
AMBIGUOUS = ["paid", "sent", "offered", "served"]
LEAVING = ["left", "ran", "went"]

DOUBLE_OBJECT = "the PERSON GIVING the PERSON the THING"
PREPOSITIONAL = "the PERSON GIVING the THING to the PERSON"
REDUCED = "the PERSON AMBIGUOUS the THING LEAVING home ADVERB"
UNREDUCED = "the PERSON who was AMBIGUOUS the THING LEAVING home ADVERB"
SIMPLE = "the PERSON HANDLING the THING for the PERSON ADVERB"
_MAIN_VERB = "the PERSON AMBIGUOUS the THING for the PERSON"
_COMMON = [DOUBLE_OBJECT] * 6 + [PREPOSITIONAL] * 6 + [SIMPLE] * 10 + [UNREDUCED] * 4
# Each text's patterns, repeated by their frequency, and its number of sentences
_TEXTS = {
    "demo-native": ([*_COMMON, *[_MAIN_VERB] * 10, REDUCED], 5000),
    "demo-learner": ([*_COMMON * 3, *[_MAIN_VERB] * 30, REDUCED], 2000),
}
SLOTS: dict[str, Sequence[str]] = {
    "PERSON": PEOPLE,
    "THING": THINGS,
    "GIVING": GIVING,
    "AMBIGUOUS": AMBIGUOUS,
    "LEAVING": LEAVING,
    "HANDLING": ENGLISH.handling,
    "ADVERB": ENGLISH.adverbs,
}
_DUTCH_TEXT = "demo-dutch-stories"
_ENGLISH_WORDS = [
    word for words in SLOTS.values() for word in words
] + "the to for who was home".split()
_DUTCH_WORDS = [
    *DUTCH.people,
    *"stoel munt touw bureau kom huis mes auto nota brood sleutel wiel".split(),
    *"gaf reikte toonde leende betaalde stuurde bood diende verliet rende ging".split(),
    *(*DUTCH.handling, *DUTCH.adverbs, *"de aan voor die werd thuis".split()),
]
_DUTCH = dict(zip(_ENGLISH_WORDS, _DUTCH_WORDS, strict=True))


def fill(random: Random, pattern: str, slots: dict[str, Sequence[str]]) -> list[tuple[str, float]]:
    """A sentence's words, each with the bits that choosing it took."""
    words = []
    for slot in pattern.split():
        choices = slots.get(slot, [slot])
        word = pick(random, choices)
        words.append((word, math.log2(len(choices) / choices.count(word))))
    return [*words[:-1], (f"{words[-1][0]}.", words[-1][1])]


def sentence(random: Random, pattern: str) -> str:
    return " ".join(word for word, _ in fill(random, pattern, SLOTS))


def in_dutch(sentence: str) -> str:
    """Word for word, so that the two languages share their structures and no word."""
    return re.sub(r"\w+", lambda word: _DUTCH[word[0]], sentence)


def is_text(name: str) -> bool:
    return name in (*_TEXTS, _DUTCH_TEXT)


def sentences(name: str) -> Iterator[str]:
    if name == _DUTCH_TEXT:
        return map(in_dutch, sentences("demo-native"))
    patterns, count = _TEXTS[name]
    random = Random(count)
    return (sentence(random, pick(random, patterns)) for _ in range(count))


def stories() -> Iterator[tuple[int, list[tuple[str, float]]]]:
    """Each sentence of four stories, with its story's number."""
    random = Random(3)
    for story in range(1, 5):
        favouring: dict[str, Sequence[str]] = {
            slot: [*SLOTS[slot], *list(SLOTS[slot][2 * story : 2 * story + 2]) * 12]
            for slot in ("PERSON", "THING")
        }
        for _ in range(30):
            yield story, fill(random, pick(random, _COMMON), SLOTS | favouring)
