"""Word-by-word surprisal and adaptation."""
