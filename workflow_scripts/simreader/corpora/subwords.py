"""Learns subword vocabularies, for languages whose words have too many forms to list.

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


def learn_pieces(word_counts: Iterable[tuple[str, int]], size: int) -> list[str]:
    """Return up to `size` pieces. Every character is among them, even if that takes more."""
    import sentencepiece

    word_counts = list(word_counts)
    characters = {WORD_START}
    for word, _ in word_counts:
        characters.update(word)

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in word_counts),
        model_writer=model,
        input_format="tsv",
        model_type="bpe",
        vocab_size=max(size, len(characters)) + 1,  # Its first piece is its own <unk>.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentencepiece_length=_LONGEST_PIECE,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    learnt = [processor.id_to_piece(number) for number in range(1, len(processor))]
    return sorted(characters) + learnt


def split_token(token: str, known: Container[str]) -> list[str]:
    """Split a token into the longest known pieces. An unknown character is a piece of its own."""
    if token in (EOS, UNK):
        return [token]
    pieces = []
    rest = WORD_START + token
    while rest:
        length = min(len(rest), _LONGEST_MATCH)
        while length > 1 and rest[:length] not in known:
            length -= 1
        pieces.append(rest[:length])
        rest = rest[length:]
    return pieces
