"""Figures and summary tables."""
