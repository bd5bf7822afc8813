"""These functions lay out a contrast's items word by word, as a reading-time experiment would.

A model scores what stands inside and outside a bracket apart, so `[drama].` is two pieces. A
reader sees one word there, and a fit of reading times predicts the time of that word.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from simreader.core import Frozen
from simreader.core.specs import FrequencySource, TableSpec
from simreader.materials.frequencies import log_frequencies
from simreader.materials.stimuli import parse_marks, read_items

SENTENCE_COLUMNS = ["item", "condition"]
# `place` is the number of a shown word, from 1 at the start of the context.
WORD_COLUMNS = [*SENTENCE_COLUMNS, "place"]


class ItemWords(Frozen):
    """Three tables describe the words of all items. Each has the `WORD_COLUMNS`."""

    shown: pd.DataFrame  # each word's `position` in its sentence, `length` and any `frequency`
    pieces: pd.DataFrame  # the `position` of each of a word's pieces in the table of scores
    regions: pd.DataFrame  # the `region` of each measured word

    def with_surprisal(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Return the shown words that one model scored, with the sum of their pieces' surprisal."""
        pieces = scores[[*SENTENCE_COLUMNS, "position", "surprisal"]].merge(self.pieces)
        surprisal = pieces.groupby(WORD_COLUMNS)["surprisal"].sum(skipna=False)
        return self.shown.join(surprisal, on=WORD_COLUMNS, how="inner")


def read_item_words(
    stimuli: Mapping[str, TableSpec], regions: Sequence[str], norms: FrequencySource | None
) -> ItemWords:
    """Read the words of all items and their contexts, with frequencies if there are norms.

    `stimuli` has each table under what precedes its items' names.
    """
    texts = []
    shown_rows = []
    piece_rows = []
    region_rows = []
    for prefix, sheet in stimuli.items():
        for _, row in read_items(sheet).cells.iterrows():
            item = prefix + row["item"]
            condition = row["condition"]
            context = row.get("context", "").split()
            marked = parse_marks(row["sentence"])
            text = context + marked.shown
            texts.append(text)

            for place, word in enumerate(text, 1):
                shown_rows.append((item, condition, place, place - len(context), len(word)))
            # A context has no brackets, so each of its words is one piece.
            places_of_pieces = list(range(1, len(context) + 1))
            places_of_pieces += [len(context) + position for position in marked.positions]
            for piece_number, place in enumerate(places_of_pieces, 1):
                piece_rows.append((item, condition, piece_number, place))
            for index, positions in enumerate(marked.region_positions):
                region = regions[index] if regions else str(index + 1)
                for position in positions:
                    region_rows.append((item, condition, len(context) + position, region))

    shown = pd.DataFrame(shown_rows, columns=[*WORD_COLUMNS, "position", "length"])
    if norms:
        frequencies, _ = log_frequencies(norms, texts)
        shown["frequency"] = frequencies
    return ItemWords(
        shown=shown,
        pieces=pd.DataFrame(piece_rows, columns=[*SENTENCE_COLUMNS, "position", "place"]),
        regions=pd.DataFrame(region_rows, columns=[*WORD_COLUMNS, "region"]),
    )
