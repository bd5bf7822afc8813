"""These modules fit the same contrast to people's reading times, to set beside the models."""
