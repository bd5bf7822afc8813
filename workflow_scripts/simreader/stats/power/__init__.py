"""Power analysis, by simulation from a fit."""
