"""Puts [brackets] around a sentence's target, which is given as a word or as a word's number.

Each function raises a ValueError whose message can follow the place of a row.
"""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"\d+(\.0+)?")
_STRAIGHT_QUOTES = str.maketrans("’‘ʼ", "'''")


def mark_target(sentence: str, target: str) -> str:
    """Mark a target that is a word, a phrase or a number from 1, without its punctuation."""
    if _WHOLE_NUMBER.fullmatch(target.strip()):
        return mark_position(sentence, int(float(target)))
    return mark_word(sentence, target)


def mark_position(sentence: str, number: int) -> str:
    """Mark the word that has this number, counted from 1 between spaces."""
    _refuse_brackets(sentence)
    words = sentence.split()
    if not 1 <= number <= len(words):
        raise ValueError(
            f"the target is word {number}, and the words count from 1 to {len(words)}."
        )
    word = words[number - 1]
    start, end = _span_without_punctuation(word)
    words[number - 1] = _bracket(word, start, end)
    return " ".join(words)


def mark_word(sentence: str, target: str) -> str:
    """Mark a word or phrase in any case, without its punctuation. It must occur exactly once."""
    _refuse_brackets(sentence)
    sentence = unicodedata.normalize("NFC", sentence)
    return _bracket(sentence, *find_word(sentence, target))


def find_word(sentence: str, target: str) -> tuple[int, int]:
    """Return where the one occurrence of a word or phrase starts and ends in a composed text."""
    target = unicodedata.normalize("NFC", target).strip()
    if not target:
        raise ValueError("the target is empty.")
    start, end = _span_without_punctuation(target)
    words = target[start:end].translate(_STRAIGHT_QUOTES).split()
    phrase = r"\s+".join(map(re.escape, words))
    text = sentence.translate(_STRAIGHT_QUOTES)
    # A word that stands alone wins over a part of one, such as `king` in `king's`.
    alone = rf"(?<!\w)(?<!\w['-]){phrase}(?!\w)(?!['-]\w)"
    beside_a_mark = rf"(?<!\w){phrase}(?!\w)"
    matches = _find_words(alone, text) or _find_words(beside_a_mark, text)
    if not matches:
        raise ValueError(f"the target '{target}' is not a word of the sentence.")
    if len(matches) > 1:
        raise ValueError(
            f"the target '{target}' occurs {len(matches)} times in the sentence. Give its number, "
            "or put it in [brackets]."
        )
    return matches[0].span()


def _find_words(pattern: str, text: str) -> list[re.Match[str]]:
    """Return the matches that split no letter from its vowel sign, which is not in `\\w`."""
    matches = []
    for match in re.finditer(pattern, text, re.IGNORECASE):
        neighbours = text[: match.start()][-1:] + text[match.end() :][:1]
        if not any(unicodedata.category(character).startswith("M") for character in neighbours):
            matches.append(match)
    return matches


def _span_without_punctuation(word: str) -> tuple[int, int]:
    """Return where a word starts and ends. One that is all punctuation is taken whole."""
    inner = [
        index
        for index, character in enumerate(word)
        if not unicodedata.category(character).startswith("P") and not character.isspace()
    ]
    if not inner:
        return 0, len(word)
    return inner[0], inner[-1] + 1


def _bracket(text: str, start: int, end: int) -> str:
    return f"{text[:start]}[{text[start:end]}]{text[end:]}"


def _refuse_brackets(sentence: str) -> None:
    if "[" in sentence:
        raise ValueError("the sentence has brackets, and `target` marks a word too.")
