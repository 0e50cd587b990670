"""Saving a source's state as plain data, so that a later run continues where this one stopped."""
