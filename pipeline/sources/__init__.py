"""Files, images and cameras in; upright, timed frames out."""
