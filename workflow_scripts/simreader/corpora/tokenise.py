"""Splits words into tokens, and paragraphs into sentences.

One set of rules serves every language, because a bilingual model reads both of its languages with
one vocabulary. The rules leave their own output unchanged, so raw and already tokenised text come
out alike. A stored model must see the same tokens in every release: a change of rules needs a new
field in `Tokeniser`.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from simreader.core.model_specs import Tokeniser
from simreader.corpora import UNK

_PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‘’‚‛‹›`´ʼ", "'")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff")  # invisible
    | {"…": "..."}
)
# How treebanks spell brackets, and WikiText the punctuation inside a word
_ESCAPES = {
    "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}",
    "@-@": "-", "@,@": ",", "@.@": ".",
}  # fmt: skip

_SHORTENED = (
    "approx|bijv|blz|bros|ca|capt|cf|chr|co|col|corp|dhr|dr|drs|enz|etc|inc|jr|lt|ltd|mevr|mme|mr"
    r"|mrs|ms|mt|nr|ph\.d|pp|prof|rev|sgt|sr|st|[nv]\.chr|vs"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"  # each character is a token
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{_UNSPACED}]]"
_ABBREVIATION = rf"(?:(?:\p{{L}}\.)+|(?:{_SHORTENED})\.)(?!{_LETTER}|\.)"
_FLAGS = regex.V1 | regex.IGNORECASE | regex.VERBOSE

_TOKEN = regex.compile(
    rf"""{UNK}
    | {_ABBREVIATION}
    | '(?:s|t|re|ve|ll|d|m)(?!{_LETTER})
    | (?:[cdjlmnst]|qu)'(?=[aeiouhàâéèêîô]|$)                     # l'homme
    | {_LETTER}+(?:(?:[-'&.]|(?<=\d)[,:](?=\d)){_LETTER}+)*       # well-known, zo'n, 1,000
    | \.{{2,}} | --+ | \S""",
    _FLAGS,
)
_CLITIC = regex.compile(rf"(?<={_LETTER})(?:n't|'s|'re|'ve|'ll|'d|'m)$", _FLAGS)
_INITIAL = regex.compile(r"\p{L}\.")
_ENDS_IN_ABBREVIATION = regex.compile(rf"(?<!{_LETTER}|[-'’.°/]){_ABBREVIATION}$", _FLAGS)
# `end` is the stop with what closes after it. `loose` is a quote or bracket that follows a space.
_BOUNDARY = regex.compile(
    r"""(?P<end>[.!?…।؟]++["'”’»)\]]*+)(?P<loose>\s["')](?=\s))?
        \s++(?=(?:["'“‘«„(\[¿¡]\s?)*+[\p{Lu}\p{Lo}\p{N}])
    | (?P<end>[。！？]++[」』”’）]*+)""",
    regex.VERBOSE,
)
_LONGEST_ABBREVIATION = 12  # characters
_SPACE_OF_TOKENISING = regex.compile(r" (?=(?:[,.;:!?)]|n't|'(?:s|re|ve|ll|d|m))(?: |$))|(?<=\() ")


def tokenise(sentence: str, tokeniser: Tokeniser) -> list[str]:
    """Return a sentence's tokens, with no record of the words that they come from."""
    return [token for tokens in tokenise_words(sentence.split(), tokeniser) for token in tokens]


def tokenise_words(words: list[str], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """Return the tokens of each word of one sentence."""
    if tokeniser.turkish:
        words = [turkish_lower(word) for word in words]
    tokens_by_word = [_split_word(word, tokeniser.lowercase) for word in words]
    if words and "." in words[-1]:
        tokens_by_word[-1] = _split_initials(tokens_by_word[-1])
    return tokens_by_word


def turkish_lower(word: str) -> str:
    """Lower the two capitals that Turkish lowers in its own way, and leave the rest as they are."""
    return unicodedata.normalize("NFC", word).replace("İ", "i").replace("I", "ı")


@lru_cache(maxsize=2**18)
def _split_word(word: str, lowercase: bool) -> tuple[str, ...]:
    word = _ESCAPES.get(word, word).translate(_PLAIN_CHARACTERS)
    word = unicodedata.normalize("NFC", word).replace("''", '"')
    tokens = []
    for token in _TOKEN.findall(word):
        tokens.extend(_split_clitics(token))
    if lowercase:
        return tuple(token.lower() for token in tokens)
    return tuple(tokens)


def _split_clitics(token: str) -> list[str]:
    """Split `they'd've` into `they`, `'d` and `'ve`."""
    clitics: list[str] = []
    while "'" in token and (clitic := _CLITIC.search(token)):
        token = token[: clitic.start()]
        clitics.insert(0, clitic[0])
    return [token, *clitics]


def _split_initials(last_word: tuple[str, ...]) -> tuple[str, ...]:
    """Split off the stop of `vitamin C.`, which ends the sentence, unlike that of `C. Darwin`."""
    tokens = []
    for token in last_word:
        if _INITIAL.fullmatch(token):
            letter, stop = token[0], token[1]
            tokens += [letter, stop]
        else:
            tokens.append(token)
    return tuple(tokens)


def split_sentences(paragraph: str) -> Iterator[str]:
    """Yield a paragraph's sentences. The stop of an abbreviation does not end one."""
    start = 0
    for boundary in _BOUNDARY.finditer(paragraph):
        end = boundary.end("end")
        ending = paragraph[max(0, end - _LONGEST_ABBREVIATION) : end]
        if boundary["end"] == "." and _ENDS_IN_ABBREVIATION.search(ending):
            continue
        if boundary["loose"]:
            # In tokenised text a quote stands alone, and belongs here only if it closes one.
            mark = boundary["loose"][-1]
            if mark == ")" or paragraph.count(mark, start, end) % 2 == 1:
                end = boundary.end("loose")
        yield paragraph[start:end].strip()
        start = end
    if rest := paragraph[start:].strip():
        yield rest


def detokenise(text: str) -> str:
    """Join the punctuation and the English clitics of a tokenised sentence to their words again."""
    return _SPACE_OF_TOKENISING.sub("", text)
