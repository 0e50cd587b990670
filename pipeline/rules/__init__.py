"""Settled tracks in, events out. Rules do no I/O and keep their state as plain data."""
