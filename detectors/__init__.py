"""Frames in, `sv.Detections` out."""
