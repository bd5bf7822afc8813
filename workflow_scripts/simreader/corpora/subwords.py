"""Subword vocabularies, for languages whose words have too many forms to list.

The pieces are learnt by byte-pair encoding. A word is then split by longest match against whatever
vocabulary a model has, so that the vocabularies of two languages or two stages can simply be
joined.
"""

import io
from collections.abc import Container, Iterable

from simreader.corpora import EOS, UNK

WORD_START = "▁"
_LONGEST_PIECE = 16
_LONGEST_MATCH = 64  # `extra_words` are pieces too, and can be longer than those that are learnt


def learn_pieces(counted: Iterable[tuple[str, int]], size: int) -> list[str]:
    """Up to `size` pieces. Every character is among them, even if that takes more."""
    import sentencepiece

    counted = list(counted)
    characters = sorted({WORD_START, *(character for word, _ in counted for character in word)})
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counted),
        model_writer=model,
        input_format="tsv",
        model_type="bpe",
        vocab_size=max(size, len(characters)) + 1,  # and its own <unk>
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentencepiece_length=_LONGEST_PIECE,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [*characters, *(learnt.id_to_piece(number) for number in range(1, len(learnt)))]


def split_token(token: str, known: Container[str]) -> list[str]:
    """A character that is not known is a piece of its own."""
    if token in (EOS, UNK):
        return [token]
    rest, pieces = WORD_START + token, []
    while rest:
        lengths = range(min(len(rest), _LONGEST_MATCH), 1, -1)
        length = next((n for n in lengths if rest[:n] in known), 1)
        pieces.append(rest[:length])
        rest = rest[length:]
    return pieces
