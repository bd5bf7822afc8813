"""The same contrast in people's reading times, to set beside the models' effect."""
