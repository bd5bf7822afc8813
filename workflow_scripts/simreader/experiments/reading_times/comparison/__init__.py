"""Finds which model predicts the readers best, by held-out ΔLogLik.

ΔLogLik is what a regression's log-likelihood gains when a model's measures are added to its
controls. The tables call it `gain`.
"""
