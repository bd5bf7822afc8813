"""Trains networks. Start at `train.py`, the job, and go on to `loop.py`, the training loop."""
