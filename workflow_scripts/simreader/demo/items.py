"""The demo's items, stories and reading times, generated from the grammars in `corpora/`."""

import math
from collections import Counter
from random import Random
from statistics import NormalDist

from simreader.demo import bilingual_grammar as toy
from simreader.demo import story_grammar as toy_stories

type Rows = list[dict[str, object]]

_ITEMS = 12
_READERS = 8


def rows(name: str) -> Rows:
    random = Random(2)
    match name:
        case "demo-cognates":
            return _cognates(random)
        case "demo-illusion-en" | "demo-illusion-nl":
            return _embeddings(random, toy.ENGLISH if name.endswith("en") else toy.DUTCH)
        case "demo-relatives":
            return _relatives(random)
        case "demo-datives":
            return _datives(random)
        case "demo-datives-nl":
            english = _datives(random)
            return [r | {"sentence": toy_stories.in_dutch(str(r["sentence"]))} for r in english]
        case "demo-people-en":
            return _trials(random, -0.1)
        case "demo-people-nl":
            return _trials(Random(3), 0.1)
        case "demo-stories":
            return _stories()
    return _times(random)


def _item(item: object, **sentences: str) -> Rows:
    return [{"item": item, "condition": key, "sentence": each} for key, each in sentences.items()]


def _cognates(random: Random) -> Rows:
    found = []
    for item, pair in enumerate(toy.PAIRS, 1):
        frame = toy.frame(random, toy.ENGLISH)
        cognate, control = (frame.format(f"[{word}]") for word in pair)
        found += _item(item, cognate=cognate, control=control)
    return found


def _embeddings(random: Random, words: toy.Lexicon) -> Rows:
    found = []
    for item in range(1, _ITEMS + 1):
        three_verbs, two_verbs, person = toy.embedding(random, words)
        end = f" [{words.the}] {person}."
        found += _item(item, grammatical=three_verbs + end, ungrammatical=two_verbs + end)
    return found


def _relatives(random: Random) -> Rows:
    found = []
    for item in range(1, 21):
        unreduced = toy_stories.sentence(random, toy_stories.UNREDUCED).split()
        unreduced[-3] = f"[{unreduced[-3]}]"
        marked = " ".join(unreduced)
        found += _item(item, ambiguous=marked.replace(" who was", ""), unambiguous=marked)
    for item in range(1, 41):
        found += _item(f"f{item}", filler=toy_stories.sentence(random, toy_stories.SIMPLE))
    return found


def _datives(random: Random) -> Rows:
    found = []
    for half, pool in enumerate(("prime", "test")):
        slots = {slot: words[half::2] for slot, words in toy_stories.SLOTS.items()}
        drawn = (toy_stories.fill(random, toy_stories.DOUBLE_OBJECT, slots) for _ in range(100))
        for item, words in enumerate(dict.fromkeys(tuple(w for w, _ in each) for each in drawn), 1):
            _, giver, verb, _, taker, _, thing = words
            prepositional = f"the {giver} {verb} the {thing[:-1]} to the {taker}."
            pair = _item(
                f"{pool}-{item}", double_object=" ".join(words), prepositional=prepositional
            )
            found += [row | {"pool": pool} for row in pair]
    return found


def _stories() -> Rows:
    told = ((n, " ".join(word for word, _ in words)) for n, words in toy_stories.stories())
    genres = {1: "tale", 2: "tale", 3: "report", 4: "report"}
    return [{"item": n, "story": n, "genre": genres[n], "sentence": text} for n, text in told]


def _noise(random: Random, spread: float) -> float:
    return NormalDist(0, spread).inv_cdf(random.random())


def _trials(random: Random, preference: float) -> Rows:
    """Planted: `preference` more log milliseconds without the middle verb."""
    found: Rows = []
    for reader in range(1, 3 * _READERS + 1):
        pace = 6 + _noise(random, 0.2)
        for item in range(1, _ITEMS + 1):
            lacks_verb = (reader + item) % 2
            time = round(math.exp(pace + preference * lacks_verb + _noise(random, 0.15)))
            condition = "ungrammatical" if lacks_verb else "grammatical"
            found.append({"reader": reader, "item": item, "condition": condition, "rt": time})
    return found


def _times(random: Random) -> Rows:
    """Planted: 5 ms a letter, and 10 ms a bit of the word's true surprisal within its story."""
    found: Rows = []
    for reader in range(1, _READERS + 1):
        pace, read = 300 + _noise(random, 30), Counter[int]()
        for story, words in toy_stories.stories():
            for word, bits in words:
                read[story] += 1
                time = round(pace + 5 * len(word) + 10 * bits + _noise(random, 30))
                found.append({"reader": reader, "item": story, "position": read[story], "rt": time})
    return found
