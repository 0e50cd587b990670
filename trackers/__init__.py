"""Detections and timestamps in, tracks out. No model, no I/O."""
