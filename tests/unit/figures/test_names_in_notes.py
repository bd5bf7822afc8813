"""Notes and messages get the figures' names for models."""

from simreader.figures.labels import Look

LOOK = Look(
    names=(
        ("label", "grid lstm", "LSTM"),
        ("label", "LSTM", "another"),
        ("model", "data", "mine, seed 1"),
    )
)


def test_only_quoted_labels_and_the_folders_of_models_are_renamed():
    note = "Generated data of “grid lstm”, not grid lstm, model data or model data-2"
    expected = "Generated data of “LSTM”, not grid lstm, model “mine, seed 1” or model data-2"
    assert LOOK.with_names(note) == expected
