"""The two tokens that every vocabulary has."""

EOS = "<eos>"
UNK = "<unk>"
