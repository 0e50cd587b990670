"""Shipped configs and training recipes."""
