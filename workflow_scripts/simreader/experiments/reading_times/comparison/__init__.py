"""Which model predicts the readers best, by the gain in held-out log-likelihood."""
