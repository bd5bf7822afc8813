"""These modules convert a contrast's effect into milliseconds, by a fit of reading times."""
