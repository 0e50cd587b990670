"""Sending the store's events on: at least once, in order for each source, and never in analysis's way."""
