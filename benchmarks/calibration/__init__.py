"""How often each kind of experiment finds an effect that is not there, and holds one that is.

Only the models' scores are simulated. The study is planned with default settings, and its effects,
fits and findings are the product's own. Each module has `trial(seed, effect)` for one kind.
"""
