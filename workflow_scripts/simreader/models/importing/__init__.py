"""Imports the recurrent models that other tools have trained."""
