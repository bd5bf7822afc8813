"""From sources to texts, vocabularies and mixed corpora."""
