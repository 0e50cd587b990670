"""Each module reads what it needs, and returns a `Section`, or None if it has nothing to say."""
