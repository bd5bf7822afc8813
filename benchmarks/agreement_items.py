"""Generates a 2 × 2 design on agreement attraction, from model-written lists of words.

"The rusty key to the cabinet(s) obviously was/were lost after many years of neglect." The factors
are the second noun's number and the verb's. Both fall in the first half, so that the conditions
differ for most of their length.
"""

from itertools import product

import numpy as np

_ADJECTIVES = """old new large small heavy narrow famous broken hidden cheap expensive strange plain
    wooden rusty faded modern ancient dusty shiny forgotten original curious enormous tiny ugly
    elegant crooked colourful official temporary ordinary splendid fragile battered"""
_HEADS = """key label sign letter picture path bridge slogan door map report statue ticket drawing
    entrance ladder message photograph gate record poster cable manual fence portrait receipt"""
_PREPOSITIONS = "to on near behind beside from for under"
_ATTRACTORS = """cabinet bottle garden building island village museum painting machine cottage tower
    station market harbour castle tunnel window school hospital warehouse theatre barn"""
_ADVERBS = "obviously probably certainly apparently surprisingly evidently clearly definitely"
_PARTICIPLES = "lost removed damaged stolen repaired replaced ignored examined copied admired sold"
_ENDINGS = (
    "after many years of neglect",
    "during the long winter",
    "by the new owners",
    "before anyone had noticed it",
    "on the first day of the festival",
    "without a word of explanation",
    "last week",
    "in the middle of the night",
)


def agreement_sentences(items: int) -> list[str]:
    """Return four sentences for each item, in the order in which a sheet would have them."""
    random = np.random.default_rng(0)
    word_lists = (_ADJECTIVES, _HEADS, _PREPOSITIONS, _ATTRACTORS, _ADVERBS, _PARTICIPLES)
    sentences = []
    for _ in range(items):
        words = [random.choice(word_list.split()) for word_list in word_lists]
        adjective, head, preposition, attractor, adverb, participle = words
        ending = random.choice(_ENDINGS)
        for noun, verb in product([attractor, f"{attractor}s"], ["was", "were"]):
            subject = f"The {adjective} {head} {preposition} the {noun}"
            sentences.append(f"{subject} {adverb} {verb} {participle} {ending}.")
    return sentences
