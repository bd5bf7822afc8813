"""Turns sources into texts, and texts into the corpora that models are trained on.

A source (`registry`, `download`) is read as passages (`formats`), tokenised (`tokenise`) and split
into a text (`text`). Texts are then mixed under one vocabulary (`mix`, `vocabulary`).
"""

# The two tokens that every vocabulary has
EOS = "<eos>"
UNK = "<unk>"
