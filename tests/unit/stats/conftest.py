"""Fixtures for the tests of fits."""

import pytest

from simreader.stats.lme4 import start_r


@pytest.fixture
def replace_in_r():
    """Replaces a function of our R code for one test, by code that can call it as `original`."""
    start_r()
    from rpy2.rinterface import evalr, globalenv

    originals = {}

    def replace(name, code):
        originals[name] = globalenv[name]
        globalenv[name] = evalr(f"local({{ original <- {name}; {code} }})")

    yield replace
    for name, function in originals.items():
        globalenv[name] = function
