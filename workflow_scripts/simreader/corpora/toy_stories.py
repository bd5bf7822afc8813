"""A second miniature English, for models that adapt as they read. It too has known answers.

- Each story favours a few nouns, so adapting to it lowers perplexity.
- A verb such as `paid` seldom starts a reduced relative, so reading many lowers their penalty.
- Both datives are equally common, so reading one raises its chance at the other's cost.

A change to what is generated needs a new `generator_version` in the registry.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random

from simreader.corpora.toy import ENGLISH, PAIRS, pick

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


def is_text(name: str) -> bool:
    return name in _TEXTS


def sentences(name: str) -> Iterator[str]:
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
