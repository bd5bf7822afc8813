"""The generated grammars, items and reading times of the demo, whose answers are known."""
