"""Fit the statistical models. No other package talks to R.

A fit goes through these modules in turn: `specs` says what is wanted, `groups` divides the rows,
`coding` makes factors, `lme4` calls the R code in `R/`, and `fits` writes the tables.
"""
