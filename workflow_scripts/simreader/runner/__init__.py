"""The runner decides which jobs of a plan are due, runs them, and shows how far they have come."""
