"""From sources to texts, vocabularies and mixed corpora."""

# The two tokens that every vocabulary has
EOS, UNK = "<eos>", "<unk>"
