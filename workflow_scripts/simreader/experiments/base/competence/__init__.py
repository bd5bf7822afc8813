"""Checks that models have learned the language that they are tested in.

Each trained network is set beside n-gram models of its own corpus, on the same held-out tokens. One
that loses to the bigram tells nothing about readers. This is a step of every kind of experiment.
"""
