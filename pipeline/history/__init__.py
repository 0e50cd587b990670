"""Recording each source's scenes and pictures as it runs, for replays and reports."""
