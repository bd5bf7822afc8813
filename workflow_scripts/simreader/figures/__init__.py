"""The theme, labels and plotting that all figures share."""
