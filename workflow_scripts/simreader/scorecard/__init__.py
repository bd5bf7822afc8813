"""Sets a study's results beside published claims, and gives each a verdict."""
