"""Words to tokens, and paragraphs to sentences.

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

_CHARACTERS = str.maketrans(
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
_BOUNDARY = regex.compile(
    r"""(?P<end>[.!?…।؟]++["'”’»)\]]*+)(?P<loose>\s["')](?=\s))?
        \s++(?=(?:["'“‘«„(\[¿¡]\s?)*+[\p{Lu}\p{Lo}\p{N}])
    | (?P<end>[。！？]++[」』”’）]*+)""",
    regex.VERBOSE,
)


@lru_cache(maxsize=2**18)
def _split_word(word: str, lowercase: bool) -> tuple[str, ...]:
    word = unicodedata.normalize("NFC", _ESCAPES.get(word, word).translate(_CHARACTERS))
    tokens: list[str] = []
    for token in _TOKEN.findall(word.replace("''", '"')):
        clitics: list[str] = []
        while "'" in token and (clitic := _CLITIC.search(token)):
            token = token[: clitic.start()]
            clitics.insert(0, clitic[0])
        tokens += [token, *clitics]
    return tuple(token.lower() for token in tokens) if lowercase else tuple(tokens)


def turkish_lower(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("İ", "i").replace("I", "ı")


def tokenise_words(words: list[str], tokeniser: Tokeniser) -> list[tuple[str, ...]]:
    """The tokens of each word of one sentence."""
    words = list(map(turkish_lower, words)) if tokeniser.turkish else words
    split = [_split_word(word, tokeniser.lowercase) for word in words]
    if split and "." in words[-1]:
        # In `vitamin C.` the stop ends the sentence, and in `C. Darwin` it does not.
        parts = (tuple(token) if _INITIAL.fullmatch(token) else (token,) for token in split[-1])
        split[-1] = sum(parts, ())
    return split


def tokenise(sentence: str, tokeniser: Tokeniser) -> list[str]:
    return [token for word in tokenise_words(sentence.split(), tokeniser) for token in word]


def split_sentences(paragraph: str) -> Iterator[str]:
    start = 0
    for boundary in _BOUNDARY.finditer(paragraph):
        end = boundary.end("end")
        if boundary["end"] == "." and _ENDS_IN_ABBREVIATION.search(
            paragraph[max(0, end - 12) : end]
        ):
            continue
        # In tokenised text a quote stands alone, and belongs here only if it closes one.
        if (loose := boundary["loose"]) and (
            loose[1] == ")" or paragraph.count(loose[1], start, end) % 2
        ):
            end = boundary.end("loose")
        yield paragraph[start:end].strip()
        start = end
    if rest := paragraph[start:].strip():
        yield rest


def detokenise(text: str) -> str:
    """Join the punctuation and the English clitics of a tokenised sentence to their words again."""
    return regex.sub(r" (?=(?:[,.;:!?)]|n't|'(?:s|re|ve|ll|d|m))(?: |$))|(?<=\() ", "", text)
