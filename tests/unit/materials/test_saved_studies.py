"""One generated study gives the same trials and the same items, however it was saved."""

import pandas as pd
import pytest

from support.lab_files import (
    TARGETS,
    WRITERS,
    generate_trials,
    long_table,
    read_stimuli,
    read_times,
    sentence_of,
)

TRIALS = generate_trials()


def comparable(table):
    """Return a table as sorted text, without fillers' names, which some programs do not keep."""
    table = table[["reader", "condition", "item", "position", "word", "rt", "correct"]]
    table = table.assign(item=table["item"].mask(table.condition == "filler", "")).astype(str)
    return table.sort_values(list(table)).reset_index(drop=True)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_generated_trials_and_items(name):
    saved = WRITERS[name](TRIALS)
    table = read_times(**saved.times)
    expected = long_table(TRIALS).astype({"rt": float})
    expected["reader"] = [saved.readers.get(reader, reader) for reader in expected.reader]
    if name == "maze":
        expected.loc[expected.position == 1, "rt"] = None
    read = table.cells.assign(rt=table.numbers("rt"))
    pd.testing.assert_frame_equal(comparable(read), comparable(expected))

    items = read_stimuli(**saved.stimuli, before=1, spillover=1).cells
    assert len(items) == 8 * len(TARGETS)
    for item, condition, sentence in items[["item", "condition", "sentence"]].to_numpy():
        words = sentence_of(int(item), condition)
        for index in range(TARGETS[condition] - 2, TARGETS[condition] + 1):
            words[index] = f"[{words[index]}]"
        # A target that is given as a word is taken without its punctuation.
        assert sentence.replace("],", ",]") == " ".join(words)
    assert list(items) == ["item", "condition", "sentence"] or name in ("linger", "data_viewer")
