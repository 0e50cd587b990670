"""Trained weights that come with Scenewatch. docs/models/site.md is their card."""
