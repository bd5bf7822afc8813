"""The tuned arithmetic of a training step, which adaptation shares."""
