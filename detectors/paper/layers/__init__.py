"""Building blocks, one to a file. Shapes in comments are (batch, channels, height, width)."""
