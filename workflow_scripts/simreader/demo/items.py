"""Generates the demo's items, stories and reading times from the two grammars."""

import math
from collections import Counter
from collections.abc import Callable
from random import Random
from statistics import NormalDist

from simreader.demo import bilingual_grammar, story_grammar
from simreader.demo.bilingual_grammar import DUTCH, ENGLISH, PAIRS, Language

type Rows = list[dict[str, object]]

_EMBEDDINGS = 12
_READERS_OF_EMBEDDINGS = 24
_RELATIVES = 20
_FILLERS = 40
_DRAWS_OF_DATIVES = 100  # for each pool, before repeated ones are left out
_READERS_OF_STORIES = 8
_GENRES = {1: "tale", 2: "tale", 3: "report", 4: "report"}

_GENERATORS: dict[str, Callable[[], Rows]] = {
    "demo-cognates": lambda: _cognate_items(Random(2)),
    "demo-illusion-en": lambda: _embedding_items(Random(2), ENGLISH),
    "demo-illusion-nl": lambda: _embedding_items(Random(2), DUTCH),
    "demo-relatives": lambda: _relative_items(Random(2)),
    "demo-datives": lambda: _dative_items(Random(2)),
    "demo-datives-nl": lambda: _translate(_dative_items(Random(2))),
    "demo-people-en": lambda: _embedding_times(Random(2), cost_of_missing_verb=-0.1),
    "demo-people-nl": lambda: _embedding_times(Random(3), cost_of_missing_verb=0.1),
    "demo-stories": lambda: _story_sentences(),
    "demo-times": lambda: _story_times(Random(2)),
}


def generate_rows(name: str) -> Rows:
    """Return the rows of the generated table that has this name in the registry."""
    return _GENERATORS[name]()


def _item_rows(item: int | str, **sentences: str) -> Rows:
    """Return a row for each condition, which is given as a keyword with its sentence."""
    return [
        {"item": item, "condition": condition, "sentence": sentence}
        for condition, sentence in sentences.items()
    ]


def _cognate_items(random: Random) -> Rows:
    table = []
    for item, (cognate, control) in enumerate(PAIRS, 1):
        frame = bilingual_grammar.draw_frame(random, ENGLISH)
        table += _item_rows(
            item, cognate=frame.format(f"[{cognate}]"), control=frame.format(f"[{control}]")
        )
    return table


def _embedding_items(random: Random, language: Language) -> Rows:
    table = []
    for item in range(1, _EMBEDDINGS + 1):
        embedding = bilingual_grammar.draw_embedding(random, language)
        ending = f"[{language.the}] {embedding.object_noun}."
        table += _item_rows(
            item,
            grammatical=f"{embedding.three_verbs} {ending}",
            ungrammatical=f"{embedding.two_verbs} {ending}",
        )
    return table


def _relative_items(random: Random) -> Rows:
    table = []
    for item in range(1, _RELATIVES + 1):
        words = story_grammar.draw_sentence(random, story_grammar.UNREDUCED).split()
        *start, main_verb, home, adverb = words
        unreduced = " ".join([*start, f"[{main_verb}]", home, adverb])
        reduced = unreduced.replace(" who was", "")
        table += _item_rows(item, ambiguous=reduced, unambiguous=unreduced)
    for item in range(1, _FILLERS + 1):
        filler = story_grammar.draw_sentence(random, story_grammar.SIMPLE)
        table += _item_rows(f"f{item}", filler=filler)
    return table


def _dative_items(random: Random) -> Rows:
    table = []
    for half, pool in enumerate(("prime", "test")):
        # Each pool takes every second word, so that the two share no content word.
        slots = {slot: words[half::2] for slot, words in story_grammar.SLOTS.items()}
        for number, double_object in enumerate(_draw_double_objects(random, slots), 1):
            _, giver, verb, _, taker, _, thing = double_object.removesuffix(".").split()
            pair = _item_rows(
                f"{pool}-{number}",
                double_object=double_object,
                prepositional=f"the {giver} {verb} the {thing} to the {taker}.",
            )
            table += [row | {"pool": pool} for row in pair]
    return table


def _draw_double_objects(random: Random, slots: story_grammar.Slots) -> list[str]:
    """Return distinct sentences, in the order in which they were drawn."""
    sentences = []
    for _ in range(_DRAWS_OF_DATIVES):
        words = story_grammar.fill_pattern(random, story_grammar.DOUBLE_OBJECT, slots)
        sentence = " ".join(word.text for word in words)
        if sentence not in sentences:
            sentences.append(sentence)
    return sentences


def _translate(table: Rows) -> Rows:
    return [row | {"sentence": story_grammar.in_dutch(str(row["sentence"]))} for row in table]


def _story_sentences() -> Rows:
    table: Rows = []
    for story, words in story_grammar.generate_stories():
        sentence = " ".join(word.text for word in words)
        table.append({"item": story, "story": story, "genre": _GENRES[story], "sentence": sentence})
    return table


def _noise(random: Random, sd: float) -> float:
    """Draw from a normal distribution, in a way that is the same in every release of Python."""
    return NormalDist(0, sd).inv_cdf(random.random())


def _embedding_times(random: Random, cost_of_missing_verb: float) -> Rows:
    """Return people's times, with a planted cost in log milliseconds."""
    table: Rows = []
    for reader in range(1, _READERS_OF_EMBEDDINGS + 1):
        pace = 6 + _noise(random, sd=0.2)
        for item in range(1, _EMBEDDINGS + 1):
            if (reader + item) % 2 == 1:
                condition = "ungrammatical"
                expected = pace + cost_of_missing_verb
            else:
                condition = "grammatical"
                expected = pace
            time = round(math.exp(expected + _noise(random, sd=0.15)))
            table.append({"reader": reader, "item": item, "condition": condition, "rt": time})
    return table


def _story_times(random: Random) -> Rows:
    """Return people's times, with 5 ms planted for a letter and 10 ms for a bit of surprisal."""
    table: Rows = []
    for reader in range(1, _READERS_OF_STORIES + 1):
        pace = 300 + _noise(random, sd=30)
        words_read: Counter[int] = Counter()
        for story, words in story_grammar.generate_stories():
            for word in words:
                words_read[story] += 1
                time = round(pace + 5 * len(word.text) + 10 * word.bits + _noise(random, sd=30))
                table.append(
                    {"reader": reader, "item": story, "position": words_read[story], "rt": time}
                )
    return table
