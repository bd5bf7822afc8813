"""Users' tables and items, and how their words become a model's tokens."""
