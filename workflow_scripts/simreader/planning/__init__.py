"""Turns a study into a plan of jobs, with their costs. Imports neither torch nor R."""
