"""Finding out what a source really sends, before a run depends on it."""
