"""Estimate power by simulation from a finished fit.

`basis` picks and checks the fit, `population` takes its variances, and `simulation` draws and fits
new studies.
"""
