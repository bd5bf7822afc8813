"""Figures, summary tables, the scorecard and the HTML page."""
