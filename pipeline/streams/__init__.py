"""One source on its thread, from its frames to its results: a file, a camera, and their own outputs."""
