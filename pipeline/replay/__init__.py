"""Applying new rules to stored tracks. Nothing here decodes video or loads a model."""
