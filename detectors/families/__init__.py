"""Loaders that turn each family of pretrained models into a `Network`."""
