"""Generates a second miniature English, for models that adapt as they read.

It too has known answers:

- Each story favours a few nouns, so adapting to it lowers perplexity.
- A verb such as `paid` seldom starts a reduced relative, so reading many lowers their penalty.
- Both datives are equally common, so reading one raises its chance at the other's cost.

A change to what is generated needs a new `generator_version` in the registry. So does a change
to the order of the random draws.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from simreader.core import Frozen
from simreader.demo.bilingual_grammar import DUTCH, ENGLISH, PAIRS, pick

type Slots = dict[str, Sequence[str]]

# In a pattern, a word in capitals is a slot, which one of these words fills.
SLOTS: Slots = {
    "PERSON": ENGLISH.people,
    "THING": [control for _, control in PAIRS],
    "GIVING": ["gave", "handed", "showed", "lent"],
    "AMBIGUOUS": ["paid", "sent", "offered", "served"],
    "LEAVING": ["left", "ran", "went"],
    "HANDLING": ENGLISH.handling_verbs,
    "ADVERB": ENGLISH.adverbs,
}
DOUBLE_OBJECT = "the PERSON GIVING the PERSON the THING"
PREPOSITIONAL = "the PERSON GIVING the THING to the PERSON"
REDUCED = "the PERSON AMBIGUOUS the THING LEAVING home ADVERB"
UNREDUCED = "the PERSON who was AMBIGUOUS the THING LEAVING home ADVERB"
SIMPLE = "the PERSON HANDLING the THING for the PERSON ADVERB"
_MAIN_VERB = "the PERSON AMBIGUOUS the THING for the PERSON"


def _repeat(frequencies: dict[str, int]) -> list[str]:
    """Return each choice as often as its frequency says, so that `pick` favours common ones."""
    return list(Counter(frequencies).elements())


class _Text(Frozen):
    patterns: list[str]
    sentences: int


class Word(Frozen):
    """A generated word, with its true surprisal."""

    text: str
    bits: float


_COMMON_PATTERNS = _repeat({DOUBLE_OBJECT: 6, PREPOSITIONAL: 6, SIMPLE: 10, UNREDUCED: 4})
_TEXTS = {
    "demo-native": _Text(
        patterns=_COMMON_PATTERNS + _repeat({_MAIN_VERB: 10, REDUCED: 1}), sentences=5000
    ),
    "demo-learner": _Text(
        patterns=_COMMON_PATTERNS * 3 + _repeat({_MAIN_VERB: 30, REDUCED: 1}), sentences=2000
    ),
}
_DUTCH_TEXT = "demo-dutch-stories"
_DUTCH_SLOTS: Slots = {
    "PERSON": DUTCH.people,
    "THING": "stoel munt touw bureau kom huis mes auto nota brood sleutel wiel".split(),
    "GIVING": ["gaf", "reikte", "toonde", "leende"],
    "AMBIGUOUS": ["betaalde", "stuurde", "bood", "diende"],
    "LEAVING": ["verliet", "rende", "ging"],
    "HANDLING": DUTCH.handling_verbs,
    "ADVERB": DUTCH.adverbs,
}
_STORIES = 4
_SENTENCES_PER_STORY = 30
_EXTRA_CHANCES = 12  # that a story gives to each of its favourite nouns


def _build_dictionary() -> dict[str, str]:
    dutch = {"the": "de", "to": "aan", "for": "voor", "who": "die", "was": "werd", "home": "thuis"}
    for slot, english_words in SLOTS.items():
        dutch.update(zip(english_words, _DUTCH_SLOTS[slot], strict=True))
    return dutch


_DICTIONARY = _build_dictionary()


def generates_text(name: str) -> bool:
    """Say whether this grammar generates the source of this name."""
    return name in _TEXTS or name == _DUTCH_TEXT


def generate_text(name: str) -> Iterator[str]:
    """Yield the sentences of the source of this name."""
    if name == _DUTCH_TEXT:
        yield from map(in_dutch, generate_text("demo-native"))
        return
    text = _TEXTS[name]
    random = Random(text.sentences)
    for _ in range(text.sentences):
        yield draw_sentence(random, pick(random, text.patterns))


def generate_stories() -> Iterator[tuple[int, list[Word]]]:
    """Yield each sentence of four stories, with its story's number."""
    random = Random(3)
    for story in range(1, _STORIES + 1):
        slots = dict(SLOTS)
        for slot in ("PERSON", "THING"):
            favourites = list(SLOTS[slot][2 * story : 2 * story + 2])
            slots[slot] = list(SLOTS[slot]) + favourites * _EXTRA_CHANCES
        for _ in range(_SENTENCES_PER_STORY):
            yield story, fill_pattern(random, pick(random, _COMMON_PATTERNS), slots)


def fill_pattern(random: Random, pattern: str, slots: Slots) -> list[Word]:
    """Draw a word for each slot of a pattern. The last word has the sentence's full stop."""
    words = []
    for slot in pattern.split():
        # A fixed word takes a draw too, from one choice.
        choices = slots.get(slot, [slot])
        text = pick(random, choices)
        words.append(Word(text, bits=math.log2(len(choices) / choices.count(text))))
    last = words.pop()
    return [*words, Word(f"{last.text}.", bits=last.bits)]


def draw_sentence(random: Random, pattern: str) -> str:
    """Draw a sentence of this pattern from all the grammar's words."""
    return " ".join(word.text for word in fill_pattern(random, pattern, SLOTS))


def in_dutch(english: str) -> str:
    """Translate word for word, so that the two languages share their structures and no word."""
    return re.sub(r"\w+", lambda word: _DICTIONARY[word[0]], english)
