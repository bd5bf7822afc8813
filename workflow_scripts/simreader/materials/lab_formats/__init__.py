"""Readers for the result files of experiment software."""
