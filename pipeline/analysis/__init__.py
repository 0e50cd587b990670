"""Frames in, settled tracks out: when and how the detector is asked, and what is done with its answers."""
