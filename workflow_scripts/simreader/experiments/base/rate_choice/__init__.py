"""Chooses each model's rate of adaptation on a text apart from the test.

This is laid out like a kind of experiment, but is a step of those that take a list of rates.
"""
