"""The networks, their predictions, and their format on disk."""
