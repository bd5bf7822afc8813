"""Analyse a contrast whose conditions cross several factors, in people and models.

`cells` finds each row's levels, and `questions` lists the effects to test. `in_people` answers them
from a mixed model, and `in_models` from the table of `item_effects`. `means` and `figure` give the
conditions' means.
"""
