"""Readers for each format in which a corpus can come."""
