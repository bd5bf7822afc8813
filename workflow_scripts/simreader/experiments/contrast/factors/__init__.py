"""These modules analyse a contrast whose conditions cross several factors, in people and models.

`cells` finds each row's levels, `plan` makes the default fit, and `findings` asks it for the main
effects, the interactions and the simple effects. `means` and `figure` give the conditions' means.
"""
