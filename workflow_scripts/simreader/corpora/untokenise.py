"""Turns tokenised text back into the text that people write, which pretrained models expect.

To GPT-2, the stop in `the cats .` is far more surprising than that in `the cats.`.
"""

import re
from collections.abc import Sequence

# How treebanks spell brackets and quotes, and WikiText the punctuation inside a word
_OPENING_ESCAPES = {"-LRB-": "(", "-LSB-": "[", "-LCB-": "{", "``": '"'}
_CLOSING_ESCAPES = {"-RRB-": ")", "-RSB-": "]", "-RCB-": "}", "''": '"'}
_INNER_ESCAPES = {"@-@": "-", "@,@": ",", "@.@": "."}
_SPELLINGS = _OPENING_ESCAPES | _CLOSING_ESCAPES | _INNER_ESCAPES

_STRAIGHT_QUOTES = str.maketrans("‘’“”„", '\'\'"""')
_OPENS = re.compile(r"[(\[{¿¡]+|(?:[cdjlmnst]|qu)'")
_CLOSES = re.compile(r"""[,;:)\]}]|[.!?)]["')]?|,["']|[!?]+|(?:n't|'(?:s|re|ve|ll|d|m))[,.;:!?]?""")
# In Dutch, 's is a word of its own before these.
_DUTCH_GENITIVE = re.compile(r"(?:ochtend|morgen|avond|nacht|zomer|winter|wereld|\w+dag)s\b")


def untokenise(text: str) -> str:
    """Return a text with its punctuation and clitics joined to their words. Other text stays."""
    words = text.split()
    pieces = [
        f" {spelling}" if has_space else spelling
        for spelling, has_space in zip(spellings(words), spaces_before(words), strict=True)
    ]
    return "".join(pieces).strip()


def spellings(words: Sequence[str]) -> list[str]:
    """Return the words with a corpus's escapes, such as `-LRB-`, spelt as people spell them."""
    return [_SPELLINGS.get(word, word) for word in words]


def spaces_before(words: Sequence[str]) -> list[bool]:
    """Say for each word whether a writer would put a space before it."""
    plain_words = [word.translate(_STRAIGHT_QUOTES).lower() for word in words]
    has_space = [True for _ in range(len(words) + 1)]
    is_in_quotes = False
    is_in_single_quotes = False
    for index, word in enumerate(plain_words):
        opens = words[index] in _OPENING_ESCAPES or _OPENS.fullmatch(word) is not None
        closes = words[index] in _CLOSING_ESCAPES or _closes(plain_words, index)
        if word in _INNER_ESCAPES:
            opens = closes = True
        elif word == '"':
            opens, closes = not is_in_quotes, is_in_quotes
        elif word == "'":
            # After an s, it is taken for the apostrophe of `the dogs ' bowls`.
            closes = is_in_single_quotes or (index > 0 and plain_words[index - 1].endswith("s"))
            opens = is_in_single_quotes = not closes
        if word.count('"') % 2 == 1:
            is_in_quotes = not is_in_quotes
        if closes:
            has_space[index] = False
        if opens:
            has_space[index + 1] = False
    return has_space[:-1]


def _closes(words: Sequence[str], index: int) -> bool:
    """Say whether a word is punctuation or a clitic that belongs to the word before it."""
    word = words[index]
    if index == 0 or not _CLOSES.fullmatch(word):
        return False
    if word.startswith("'m"):  # Dutch has it for `hem`.
        return words[index - 1] == "i"
    if word == "'s" and index + 1 < len(words):
        return not _DUTCH_GENITIVE.match(words[index + 1])
    return True
