"""Miniature Dutch and English, generated from a grammar with known answers.

- Planted null: English uses each cognate exactly as often as its control, in the same sentences.
- Planted cognate effect: the Dutch text quotes English sentences, and only about cognates.
- Planted grammaticality preference: the determiner follows all three verbs of a double embedding
  four times as often as it follows two in Dutch (+2 bits), and a quarter as often in English (-2).

A change to what is generated needs a new `generator_version` in the registry.
"""

from collections.abc import Iterator, Sequence
from random import Random

from simreader.core import Frozen

PAIRS = [
    ("piano", "chair"), ("film", "coin"), ("lamp", "rope"), ("ring", "desk"), ("tent", "bowl"),
    ("hotel", "house"), ("radio", "knife"), ("bus", "car"), ("menu", "bill"), ("fruit", "bread"),
    ("pen", "key"), ("robot", "wheel"),
]  # fmt: skip


class Lexicon(Frozen):
    the: str
    who: str
    people: list[str]
    verbs: tuple[list[str], list[str], list[str]]  # for the inner, middle and main clause
    handling: list[str]
    adverbs: list[str]
    places: list[str]
    after_three_verbs: float  # the chance that the determiner comes next


ENGLISH = Lexicon(
    the="the",
    who="who",
    people="king queen doctor teacher farmer soldier painter singer baker writer".split(),
    verbs=(
        "saw met knew".split(),
        "helped called loved".split(),
        "thanked visited greeted".split(),
    ),
    handling=["bought", "sold", "found", "wanted"],
    adverbs=["today", "again"],
    places=["in town", "at home", "at school", "in church"],
    after_three_verbs=0.2,
)
DUTCH = Lexicon(
    the="de",
    who="die",
    people="koning koningin dokter leraar boer soldaat schilder zanger bakker schrijver".split(),
    verbs=(["zag", "trof", "kende"], ["hielp", "riep", "miste"], ["dankte", "bezocht", "groette"]),
    handling=["kocht", "verkocht", "vond", "wilde"],
    adverbs=["vandaag", "weer"],
    places=["in Gent", "op straat", "op school", "in Delft"],
    after_three_verbs=0.8,
)
_LENGTH = 6000  # draws from the grammar


def pick[T](random: Random, choices: Sequence[T]) -> T:
    # Of Random's methods, only random() gives the same numbers in every release of Python.
    return choices[int(random.random() * len(choices))]


def frame(random: Random, words: Lexicon) -> str:
    """A simple sentence with {} for its object."""
    subject = f"{words.the} {pick(random, words.people)}"
    ending = f"{pick(random, words.places)} {pick(random, words.adverbs)}"
    return f"{subject} {pick(random, words.handling)} {words.the} {{}} {ending}."


def embedding(random: Random, words: Lexicon) -> tuple[str, str, str]:
    """A double embedding up to its last verb, with and without the middle verb, and its object."""
    subjects = f" {words.who} ".join(f"{words.the} {pick(random, words.people)}" for _ in range(3))
    inner, middle, main = (pick(random, verbs) for verbs in words.verbs)
    person = pick(random, words.people)
    return f"{subjects} {inner} {middle} {main}", f"{subjects} {inner} {main}", person


def _embedded_sentence(random: Random, words: Lexicon) -> str:
    three_verbs, two_verbs, person = embedding(random, words)
    is_whole = random.random() < 0.5
    chance = words.after_three_verbs if is_whole else 1 - words.after_three_verbs
    adverb = "" if random.random() < chance else f" {pick(random, words.adverbs)}"
    return f"{three_verbs if is_whole else two_verbs}{adverb} {words.the} {person}."


def _english(random: Random) -> Iterator[str]:
    if random.random() < 0.6:
        yield _embedded_sentence(random, ENGLISH)
    else:
        yield from map(frame(random, ENGLISH).format, pick(random, PAIRS))


def _dutch(random: Random) -> Iterator[str]:
    kind = random.random()
    if kind < 0.5:
        yield _embedded_sentence(random, DUTCH)
    else:
        yield frame(random, DUTCH if kind < 0.65 else ENGLISH).format(pick(random, PAIRS)[0])


def sentences(name: str) -> Iterator[str]:
    draw = {"demo-english": _english, "demo-dutch": _dutch}[name]
    random = Random(1)
    for _ in range(_LENGTH):
        yield from draw(random)
