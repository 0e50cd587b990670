"""Tracking plant, which is large, slow, changes its shape, and stands or hides for hours."""
