"""The measures of people's reading, and the rules for leaving times out."""
