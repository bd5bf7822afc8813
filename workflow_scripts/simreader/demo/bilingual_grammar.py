"""Generates miniature Dutch and English from a grammar with known answers.

- Planted null: English uses each cognate exactly as often as its control, in the same sentences.
- Planted cognate effect: the Dutch text quotes English sentences, and only about cognates.
- Planted grammaticality preference: the determiner follows all three verbs of a double embedding
  four times as often as it follows two in Dutch (+2 bits), and a quarter as often in English (-2).

A change to what is generated needs a new `generator_version` in the registry. So does a change
to the order of the random draws.
"""

from collections.abc import Iterator, Sequence
from random import Random

from simreader.core import Frozen

# Each cognate, with its control
PAIRS = [
    ("piano", "chair"), ("film", "coin"), ("lamp", "rope"), ("ring", "desk"), ("tent", "bowl"),
    ("hotel", "house"), ("radio", "knife"), ("bus", "car"), ("menu", "bill"), ("fruit", "bread"),
    ("pen", "key"), ("robot", "wheel"),
]  # fmt: skip


class Language(Frozen):
    """The words of one miniature language, and its preference in double embeddings."""

    the: str
    who: str
    people: list[str]
    inner_verbs: list[str]
    middle_verbs: list[str]
    main_verbs: list[str]
    handling_verbs: list[str]
    adverbs: list[str]
    places: list[str]
    determiner_after_three_verbs: float  # the chance that it comes next


class DoubleEmbedding(Frozen):
    """A sentence up to its last verb, with and without the middle verb, and its object."""

    three_verbs: str
    two_verbs: str
    object_noun: str


ENGLISH = Language(
    the="the",
    who="who",
    people="king queen doctor teacher farmer soldier painter singer baker writer".split(),
    inner_verbs=["saw", "met", "knew"],
    middle_verbs=["helped", "called", "loved"],
    main_verbs=["thanked", "visited", "greeted"],
    handling_verbs=["bought", "sold", "found", "wanted"],
    adverbs=["today", "again"],
    places=["in town", "at home", "at school", "in church"],
    determiner_after_three_verbs=0.2,
)
DUTCH = Language(
    the="de",
    who="die",
    people="koning koningin dokter leraar boer soldaat schilder zanger bakker schrijver".split(),
    inner_verbs=["zag", "trof", "kende"],
    middle_verbs=["hielp", "riep", "miste"],
    main_verbs=["dankte", "bezocht", "groette"],
    handling_verbs=["kocht", "verkocht", "vond", "wilde"],
    adverbs=["vandaag", "weer"],
    places=["in Gent", "op straat", "op school", "in Delft"],
    determiner_after_three_verbs=0.8,
)
_DRAWS_PER_TEXT = 6000


def generate_text(name: str) -> Iterator[str]:
    """Yield the sentences of the source `demo-english` or `demo-dutch`."""
    draw = {"demo-english": _draw_english, "demo-dutch": _draw_dutch}[name]
    random = Random(1)
    for _ in range(_DRAWS_PER_TEXT):
        yield from draw(random)


def pick[T](random: Random, choices: Sequence[T]) -> T:
    """Draw one of the choices, in a way that is the same in every release of Python."""
    # Of Random's methods, only random() promises that.
    return choices[int(random.random() * len(choices))]


def draw_frame(random: Random, language: Language) -> str:
    """Return a simple sentence with {} for its object."""
    person = pick(random, language.people)
    place = pick(random, language.places)
    adverb = pick(random, language.adverbs)
    verb = pick(random, language.handling_verbs)
    return f"{language.the} {person} {verb} {language.the} {{}} {place} {adverb}."


def draw_embedding(random: Random, language: Language) -> DoubleEmbedding:
    """Return a sentence such as `the king who the queen who the baker saw helped thanked`."""
    subjects = [f"{language.the} {pick(random, language.people)}" for _ in range(3)]
    start = f" {language.who} ".join(subjects)
    inner = pick(random, language.inner_verbs)
    middle = pick(random, language.middle_verbs)
    main = pick(random, language.main_verbs)
    return DoubleEmbedding(
        three_verbs=f"{start} {inner} {middle} {main}",
        two_verbs=f"{start} {inner} {main}",
        object_noun=pick(random, language.people),
    )


def _draw_embedded_sentence(random: Random, language: Language) -> str:
    embedding = draw_embedding(random, language)
    if random.random() < 0.5:
        start = embedding.three_verbs
        chance_of_determiner = language.determiner_after_three_verbs
    else:
        start = embedding.two_verbs
        chance_of_determiner = 1 - language.determiner_after_three_verbs
    if random.random() >= chance_of_determiner:
        start += f" {pick(random, language.adverbs)}"
    return f"{start} {language.the} {embedding.object_noun}."


def _draw_english(random: Random) -> list[str]:
    if random.random() < 0.6:
        return [_draw_embedded_sentence(random, ENGLISH)]
    frame = draw_frame(random, ENGLISH)
    cognate, control = pick(random, PAIRS)
    return [frame.format(cognate), frame.format(control)]


def _draw_dutch(random: Random) -> list[str]:
    lot = random.random()
    if lot < 0.5:
        return [_draw_embedded_sentence(random, DUTCH)]
    frame = draw_frame(random, DUTCH if lot < 0.65 else ENGLISH)
    cognate, _control = pick(random, PAIRS)
    return [frame.format(cognate)]
