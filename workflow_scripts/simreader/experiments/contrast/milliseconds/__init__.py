"""A contrast's effect in milliseconds, as a reading-time experiment's fit predicts it."""
