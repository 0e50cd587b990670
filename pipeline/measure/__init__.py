"""One small copy of a picture in, plain values out."""
