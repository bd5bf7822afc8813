"""Whole plans: what is out of date, what Snakemake is told, and `simreader step`."""
