"""Reads users' tables and items, and turns their words into a model's tokens.

`datasets.read_materials` reads any table that a study names, `stimuli` checks items and parses
their brackets, and `align` splits words into tokens.
"""
