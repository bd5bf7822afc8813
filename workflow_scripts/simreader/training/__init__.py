"""Batches, the training step, the schedule and checkpoints."""
