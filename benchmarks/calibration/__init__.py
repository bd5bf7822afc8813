"""Measure how often each kind of experiment finds an effect that is not there, or one that is.

Only the models' scores are simulated. The study is planned with default settings, and its effects,
fits and findings are the product's own. Each kind has a module with `trial(seed, effect)`, and with
the `EFFECT` that is planted.
"""
