"""From scenes to what a results folder holds: events, each source's record, and their commit."""
