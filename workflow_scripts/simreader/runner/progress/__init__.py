"""What a user sees of a run: the live view, its last lines, and `simreader status`."""
