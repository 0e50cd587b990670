"""Scores a detector against labelled pictures."""
