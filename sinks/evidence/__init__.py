"""Snapshots, clips and recordings: written beside the analysis, and kept under a size cap."""
