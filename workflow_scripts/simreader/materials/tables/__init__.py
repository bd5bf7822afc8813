"""Reads the tables that users bring, as people and programs save them."""
