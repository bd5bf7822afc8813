"""Causal language models from Hugging Face."""
