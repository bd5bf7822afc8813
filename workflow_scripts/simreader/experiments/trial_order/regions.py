"""The disambiguating region of a sentence, over which a trial's measure is averaged."""

from simreader.core import Frozen
from simreader.materials.stimuli import parse_marks


class TrialSentence(Frozen):
    """A trial's sentence has these words, of which those in its region are measured."""

    words: list[str]  # split at white space, and without brackets
    region: list[int]  # indices into `words`, of which a filler without brackets has none


def find_region(sentence: str, length: int) -> TrialSentence:
    """Find the `length` words from the first bracket on, or as many as the sentence has left.

    Punctuation that stands alone does not count as a word of the region.
    """
    parse_marks(sentence)  # This refuses faulty brackets.
    marked_words = sentence.replace("[ ", " [").split()
    bracketed = [index for index, word in enumerate(marked_words) if "[" in word]
    start = bracketed[0] if bracketed else len(marked_words)
    bare_words = [word.replace("[", "").replace("]", "") for word in marked_words]
    words = [word for word in bare_words if word]
    from_start = [index for index in range(start, len(words)) if not _is_punctuation(words[index])]
    return TrialSentence(words=words, region=from_start[:length])


def _is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)
