"""Turns a study into a plan of jobs, with their costs. It imports neither torch nor R."""
