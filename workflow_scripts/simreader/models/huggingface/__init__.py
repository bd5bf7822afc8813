"""Causal and masked language models from Hugging Face."""
