"""Deciding what a run will do with each source, before anything is started or written."""
