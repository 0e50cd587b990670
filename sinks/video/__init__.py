"""Annotated pictures and video, drawn straight onto the YUV planes."""
